#include "symbols/python/frames.h"

#include "format/cursor.h"

/* Twice Python's default limit on recursion. Of a deeper stack, the chains before it are kept. */
#define MAX_FRAMES 2048
/* Frames lie side by side, so one read serves many and shows them at nearly the same instant. */
#define BLOCK_SIZE UINT64_C(4096)
#define BLOCK_COUNT 2
/* Few threads are renamed once they run. */
#define NAME_INTERVAL (INT64_C(250) * 1000 * 1000)
/* From 3.14 on, the low bits of a reference say who counts it. */
#define REFERENCE_TAGS UINT64_C(3)

enum {
    OWNED_BY_THREAD,
    OWNED_BY_GENERATOR,
    OWNED_BY_C = 3, /* and any above */
};

typedef struct {
    uint64_t address;
    uint64_t object; /* its code */
    uint32_t copy;
    uint64_t instruction;
    uint64_t first_local;
    bool is_in_generator;
    const WeftPythonCode *code;
    WeftPythonAnchor anchor; /* in the outermost frame of a chain; else 0 */
} RawFrame;

typedef struct {
    const WeftPythonMemory *memory;
    struct {
        uint64_t start; /* 0 if unused */
        uint8_t bytes[BLOCK_SIZE];
    } blocks[BLOCK_COUNT];
    uint8_t single[WEFT_PYTHON_FRAME_SIZE];
} Cache;

WeftPythonThread *weft_python_thread_create(int32_t tid)
{
    WeftPythonThread *thread = g_new0(WeftPythonThread, 1);
    thread->tid = tid;
    thread->frames = g_array_new(FALSE, FALSE, sizeof(RawFrame));
    return thread;
}

void weft_python_thread_destroy(WeftPythonThread *thread)
{
    g_array_unref(thread->frames);
    g_free(thread->name);
    g_free(thread);
}

/* The first block keeps the innermost frames, which change fastest. The bytes last until the next
 * call. */
static const uint8_t *fetch(Cache *cache, uint64_t address)
{
    const uint64_t start = address & ~(BLOCK_SIZE - 1);
    if (address - start > BLOCK_SIZE - sizeof cache->single || start == 0)
        return weft_python_read(cache->memory, address, cache->single, sizeof cache->single)
                   ? cache->single
                   : NULL;
    size_t index = 0;
    while (index < BLOCK_COUNT - 1 && cache->blocks[index].start &&
           cache->blocks[index].start != start)
        index++;
    if (cache->blocks[index].start != start) {
        if (!weft_python_read(cache->memory, start, cache->blocks[index].bytes, BLOCK_SIZE))
            return NULL;
        cache->blocks[index].start = start;
    }
    return cache->blocks[index].bytes + (address - start);
}

static RawFrame parse_frame(const WeftPythonLayout *layout, uint64_t address, const uint8_t *bytes)
{
    const unsigned index = layout->frame.bytecode_index;
    return (RawFrame){
        .address = address,
        .object = weft_load_u64(bytes + layout->frame.code) & ~REFERENCE_TAGS,
        .copy = index ? weft_load_u32(bytes + index) : 0,
        .instruction = weft_load_u64(bytes + layout->frame.instruction),
        .first_local = weft_load_u64(bytes + layout->frame.locals) & ~REFERENCE_TAGS,
        .is_in_generator = bytes[layout->frame.owner] == OWNED_BY_GENERATOR,
    };
}

/* The anchor is the link from a record on the C stack to what was running before it. */
static void walk(Cache *cache, uint64_t current, GArray *frames)
{
    const WeftPythonMemory *memory = cache->memory;
    const WeftPythonLayout *layout = &memory->layout;
    uint64_t c_frame = current;
    uint64_t address = layout->c_frame.exists
                           ? weft_python_read_word(memory, c_frame + layout->c_frame.frame)
                           : current;
    const uint8_t *bytes;
    for (unsigned i = 0; i < MAX_FRAMES && address && (bytes = fetch(cache, address)); i++) {
        const uint64_t previous = weft_load_u64(bytes + layout->frame.previous);
        WeftPythonAnchor anchor = {address + layout->frame.previous, previous};
        if (bytes[layout->frame.owner] < OWNED_BY_C) {
            const RawFrame frame = parse_frame(layout, address, bytes);
            g_array_append_val(frames, frame);
            anchor = (WeftPythonAnchor){0};
        }
        if (layout->frame.is_entry && bytes[layout->frame.is_entry]) {
            anchor.address = c_frame + layout->c_frame.previous;
            anchor.value = c_frame = weft_python_read_word(memory, anchor.address);
        }
        RawFrame *last = frames->len ? &g_array_index(frames, RawFrame, frames->len - 1) : NULL;
        if (last && !last->anchor.address)
            last->anchor = anchor;
        address = previous;
    }
}

/* A frame keeps its code alive, so only frames that have changed need a look at theirs. */
static void find_codes(const WeftPythonThread *thread, GArray *frames, WeftPythonCodes *codes)
{
    const GArray *before = thread->frames;
    const RawFrame *caller = NULL;
    for (guint depth = 1; depth <= frames->len; depth++) {
        RawFrame *frame = &g_array_index(frames, RawFrame, frames->len - depth);
        const RawFrame *known =
            depth <= before->len ? &g_array_index(before, RawFrame, before->len - depth) : NULL;
        if (known && known->code && known->code->is_function && known->address == frame->address &&
            known->object == frame->object && known->copy == frame->copy)
            frame->code = known->code;
        else if (caller && caller->object == frame->object && caller->copy == frame->copy)
            frame->code = caller->code;
        else
            frame->code = weft_python_codes_read(codes, frame->object, frame->copy, thread->time);
        caller = frame;
    }
}

/* The thread may have left some frames between the reads. They stay in memory under a caller that
 * may be another by now, and are known by having reached their return. */
static bool is_left(const RawFrame *frame)
{
    return !frame->code || weft_python_code_returns_at(frame->code, frame->instruction);
}

/* Finds in the first block the frame that `caller` is running in the same call of the C loop. */
static bool find_callee(const Cache *cache, WeftPythonCodes *codes, int64_t time, uint64_t caller,
                        RawFrame *callee)
{
    const WeftPythonLayout *layout = &cache->memory->layout;
    const uint64_t start = cache->blocks[0].start;
    for (uint64_t at = MAX(caller + layout->frame.locals, start) - start;
         at <= BLOCK_SIZE - WEFT_PYTHON_FRAME_SIZE; at += sizeof caller) {
        const uint8_t *bytes = cache->blocks[0].bytes + at;
        if (weft_load_u64(bytes + layout->frame.previous) != caller ||
            bytes[layout->frame.owner] != OWNED_BY_THREAD ||
            (layout->frame.is_entry && bytes[layout->frame.is_entry]))
            continue;
        *callee = parse_frame(layout, start + at, bytes);
        callee->code = weft_python_codes_find(codes, callee->instruction);
        if (!callee->code || !callee->code->is_function || callee->code->object != callee->object)
            callee->code = weft_python_codes_read(codes, callee->object, callee->copy, time);
        if (!is_left(callee) && weft_python_code_line(callee->code, callee->instruction))
            return true;
    }
    return false;
}

/* A running thread makes dozens of calls between the read that finds its innermost frame and the
 * read of the frames. Those come in one block, so they can show the innermost for themselves. */
static void catch_up(const Cache *cache, WeftPythonCodes *codes, int64_t time, GArray *frames)
{
    guint left = 0;
    for (guint i = 0; i < frames->len; i++) {
        const RawFrame *frame = &g_array_index(frames, RawFrame, i);
        if (is_left(frame) && frame->anchor.address)
            return;
        left = is_left(frame) ? i + 1 : left;
        if (frame->anchor.address)
            break;
    }
    g_array_remove_range(frames, 0, left);
    for (RawFrame callee;
         frames->len > 0 && cache->blocks[0].start &&
         !g_array_index(frames, RawFrame, 0).is_in_generator &&
         find_callee(cache, codes, time, g_array_index(frames, RawFrame, 0).address, &callee);)
        g_array_prepend_val(frames, callee);
}

static void add_chain(WeftPythonSighting sighting, const RawFrame *raw, size_t count,
                      WeftPythonHistory *history)
{
    g_autofree WeftPythonFrame *frames = g_new(WeftPythonFrame, count);
    size_t kept = 0;
    for (const RawFrame *frame = raw; frame < raw + count; frame++) {
        const WeftPythonCode *code = frame->code;
        if (is_left(frame)) {
            kept = 0;
            continue;
        }
        /* A frame that the interpreter puts under __init__ has its name for a file. */
        if (!g_str_equal(code->name, code->file))
            frames[kept++] =
                (WeftPythonFrame){code, frame->is_in_generator ? 0 : frame->address,
                                  .line = weft_python_code_line(code, frame->instruction)};
    }
    weft_python_history_add(history, sighting, raw[count - 1].anchor, frames, kept);
}

static bool has_moved(const GArray *before, const GArray *now)
{
    bool differs = before->len != now->len;
    for (guint i = 0; !differs && i < now->len; i++)
        differs = g_array_index(before, RawFrame, i).instruction !=
                  g_array_index(now, RawFrame, i).instruction;
    return differs;
}

void weft_python_thread_read(WeftPythonThread *thread, uint64_t current, WeftPythonCodes *codes,
                             WeftPythonHistory *history)
{
    g_autoptr(GArray) frames =
        g_array_sized_new(FALSE, FALSE, sizeof(RawFrame), thread->frames->len + 8);
    Cache cache;
    cache.memory = codes->memory;
    for (size_t i = 0; i < BLOCK_COUNT; i++)
        cache.blocks[i].start = 0;
    if (current)
        walk(&cache, current, frames);
    find_codes(thread, frames, codes);
    const WeftPythonSighting sighting = {thread->time, has_moved(thread->frames, frames)};
    g_array_unref(thread->frames);
    thread->frames = g_array_copy(frames);
    if (sighting.has_moved)
        catch_up(&cache, codes, thread->time, frames);
    for (guint start = 0, i = 0; i < frames->len; i++) {
        if (g_array_index(frames, RawFrame, i).anchor.address) {
            add_chain(sighting, &g_array_index(frames, RawFrame, start), i + 1 - start, history);
            start = i + 1;
        }
    }
}

/* The outermost frame of such a thread is a method of its Thread. */
bool weft_python_thread_update_name(WeftPythonThread *thread, const WeftPythonMemory *memory)
{
    const GArray *frames = thread->frames;
    const RawFrame *first = frames->len ? &g_array_index(frames, RawFrame, frames->len - 1) : NULL;
    if (!first || !first->code || !g_str_equal(first->code->name, "Thread._bootstrap") ||
        (thread->name_time && thread->time - thread->name_time < NAME_INTERVAL))
        return false;
    thread->name_time = thread->time;
    g_autofree char *name = weft_python_read_string(
        memory, weft_python_find_attribute(memory, first->first_local, "_name"));
    if (!name || g_strcmp0(name, thread->name) == 0)
        return false;
    g_free(thread->name);
    thread->name = g_steal_pointer(&name);
    return true;
}
