#include "analysis/import/pages/merge.h"

/* The time of a reader with no event left. */
#define END (WEFT_READER_LAST_TIME + 1)

/* A reader's events that have not been given. */
typedef struct {
    const WeftRawEvent *next;
    const WeftRawEvent *end;
} Rest;

typedef struct {
    int64_t time;
    size_t leaf; /* the reader's number, plus the number of leaves */
} Entry;

struct WeftMerge {
    WeftReaderShared shared;
    WeftStreamReader *readers;
    size_t reader_count;
    /* A tournament, which unlike a heap is mended without a branch. Node i holds the loser of the
     * match between the winners below nodes 2i and 2i + 1, and the leaves are the readers. */
    Entry *losers;
    size_t leaf_count;
    Rest *rests; /* by leaf */
    Entry winner;
    size_t given_leaf; /* of the event that was given last */
    bool is_spent;     /* that reader has no other */
};

/* Plays the last winner's new time up the tournament, and returns the new winner. The left of two
 * wins a tie. */
static inline Entry play(Entry *losers, Entry entry)
{
    for (size_t node = entry.leaf; node > 1; node /= 2) {
        Entry *loser = &losers[node / 2];
        const Entry rival = *loser;
        const size_t swap = -(size_t)(rival.time < entry.time + (int64_t)(node & 1));
        const int64_t times = (entry.time ^ rival.time) & (int64_t)swap;
        const size_t leaves = (entry.leaf ^ rival.leaf) & swap;
        *loser = (Entry){rival.time ^ times, rival.leaf ^ leaves};
        entry = (Entry){entry.time ^ times, entry.leaf ^ leaves};
    }
    return entry;
}

static Entry take_events(WeftMerge *merge, size_t leaf)
{
    if (leaf - merge->leaf_count >= merge->reader_count)
        return (Entry){END, leaf};
    const WeftStreamReader *reader = &merge->readers[leaf - merge->leaf_count];
    merge->rests[leaf] = (Rest){reader->events, reader->events + reader->event_count};
    return (Entry){reader->event_count > 0 ? reader->events[0].time : END, leaf};
}

static void build_tree(WeftMerge *merge)
{
    size_t count = 1;
    while (count < merge->reader_count)
        count *= 2;
    merge->leaf_count = count;
    merge->losers = g_new(Entry, count);
    merge->rests = g_new(Rest, 2 * count);
    g_autofree Entry *winners = g_new(Entry, 2 * count);
    for (size_t leaf = count; leaf < 2 * count; leaf++)
        winners[leaf] = take_events(merge, leaf);
    for (size_t node = count - 1; node > 0; node--) {
        const size_t winner = 2 * node + (winners[2 * node + 1].time < winners[2 * node].time);
        winners[node] = winners[winner];
        merge->losers[node] = winners[winner ^ 1];
    }
    merge->winner = winners[1];
}

WeftMerge *weft_merge_create(const WeftPageSet *set, const WeftStreamPlace *places,
                             const WeftReaderHooks *hooks)
{
    WeftMerge *merge = g_new(WeftMerge, 1);
    *merge = (WeftMerge){
        .shared = {set, hooks ? *hooks : (WeftReaderHooks){0}, NULL},
        .readers = g_new(WeftStreamReader, set->streams->len),
    };
    for (guint i = 0; i < set->streams->len; i++) {
        const WeftPageStream *stream = set->streams->pdata[i];
        weft_stream_reader_init(&merge->readers[merge->reader_count], &merge->shared, i,
                                places ? places[merge->reader_count] : (WeftStreamPlace){0});
        /* An unused buffer leaves an empty stream for each CPU, which need not take part. */
        merge->reader_count += stream->blocks->len > 0;
    }
    build_tree(merge);
    return merge;
}

void weft_merge_destroy(WeftMerge *merge)
{
    if (!merge)
        return;
    for (size_t i = 0; i < merge->reader_count; i++)
        weft_stream_reader_deinit(&merge->readers[i]);
    ZSTD_freeDCtx(merge->shared.zstd);
    g_free(merge->readers);
    g_free(merge->rests);
    g_free(merge->losers);
    g_free(merge);
}

size_t weft_merge_read(WeftMerge *merge, const WeftRawEvent **events, size_t most)
{
    Entry *losers = merge->losers;
    Entry winner = merge->winner;
    if (merge->is_spent) {
        weft_stream_reader_advance(&merge->readers[winner.leaf - merge->leaf_count],
                                   &merge->shared);
        winner = play(losers, take_events(merge, winner.leaf));
    }
    const int64_t until = MIN(merge->shared.set->until, WEFT_READER_LAST_TIME);
    Rest *rests = merge->rests;
    const WeftRawEvent **next = events;
    size_t leaf = merge->given_leaf;
    merge->is_spent = false;
    while (next < events + most && winner.time <= until) {
        leaf = winner.leaf;
        const WeftRawEvent *event = *next++ = rests[leaf].next++;
        if (G_UNLIKELY(event + 1 == rests[leaf].end)) {
            merge->is_spent = true;
            break;
        }
        /* With hundreds of readers, an event leaves the cache before its turn comes. */
        __builtin_prefetch(event[1].data);
        winner = play(losers, (Entry){event[1].time, leaf});
    }
    merge->winner = winner;
    merge->given_leaf = leaf;
    return (size_t)(next - events);
}

void weft_merge_save(const WeftMerge *merge, WeftStreamPlace *places)
{
    for (size_t i = 0; i < merge->reader_count; i++) {
        const size_t leaf = merge->leaf_count + i;
        const ptrdiff_t given = merge->rests[leaf].next - merge->readers[i].events;
        places[i] = merge->readers[i].place;
        places[i].event_number += (uint32_t)given - (leaf == merge->given_leaf);
    }
}
