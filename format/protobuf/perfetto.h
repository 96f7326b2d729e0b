/* The numbers of the fields in Perfetto's trace format that Weft reads or writes. Each group is one
 * message of protos/perfetto/trace/ in Perfetto's source, and is named as it is there. */
#pragma once

#include "format/protobuf/wire.h"

/* The category of the track events in which Weft writes its own conclusions. */
#define WEFT_CATEGORY "weft"
/* The sequence of the packets in which Weft repeats a wakeup, for Perfetto alone to read. */
#define WEFT_REPEAT_SEQUENCE 0x77656674
/* The name of a timebase whose count on each CPU is the sum of the samples' weights so far. */
#define WEFT_WEIGHT_TIMEBASE "sampled CPU time"

/* Trace, TracePacket and TracePacketDefaults */
enum {
    TRACE_PACKET = 1,
    PACKET_FTRACE_EVENTS = 1,
    PACKET_PROCESS_TREE = 2,
    PACKET_TRUSTED_UID = 3,
    PACKET_CLOCK_SNAPSHOT = 6,
    PACKET_TIMESTAMP = 8,
    PACKET_SEQUENCE = 10,
    PACKET_TRACK_EVENT = 11,
    PACKET_INTERNED_DATA = 12,
    PACKET_SEQUENCE_FLAGS = 13,
    PACKET_TRACE_STATS = 35,
    PACKET_STATE_CLEARED = 41,
    PACKET_PREVIOUS_DROPPED = 42,
    PACKET_PROCESS_DESCRIPTOR = 43,
    PACKET_THREAD_DESCRIPTOR = 44,
    PACKET_SYSTEM_INFO = 45,
    PACKET_DEFLATED = 50,
    PACKET_STREAMING_PROFILE = 54,
    PACKET_CLOCK = 58,
    PACKET_DEFAULTS = 59,
    PACKET_TRACK_DESCRIPTOR = 60,
    PACKET_MODULE_SYMBOLS = 61,
    PACKET_PERF_SAMPLE = 66,
    PACKET_MACHINE = 98,
    PACKET_ZSTD = 133,
    PACKET_STACK_SAMPLE = 135,
    SEQUENCE_STATE_CLEARED = 1 << 0,
    SEQUENCE_NEEDS_STATE = 1 << 1,
    DEFAULTS_TRACK_EVENT = 11,
    DEFAULTS_PERF_SAMPLE = 12,
};

/* FtraceEventBundle, and its GenericEventDescriptor and FtraceClock */
enum {
    BUNDLE_CPU = 1,
    BUNDLE_EVENT = 2,
    BUNDLE_LOST_EVENTS = 3,
    BUNDLE_COMPACT_SCHED = 4,
    BUNDLE_CLOCK = 5,
    BUNDLE_FTRACE_TIME = 6,
    BUNDLE_BOOT_TIME = 7,
    BUNDLE_ERROR = 8,
    BUNDLE_PREVIOUS_END = 10,
    BUNDLE_DESCRIPTOR = 11,
    DESCRIPTOR_FIELD = 1,
    DESCRIPTOR_MESSAGE = 2,
    FTRACE_CLOCK_MONO_RAW = 4,
};

/* CompactSched */
enum {
    COMPACT_SWITCH_TIME = 1,
    COMPACT_SWITCH_STATE = 2,
    COMPACT_SWITCH_PID = 3,
    COMPACT_SWITCH_PRIO = 4,
    COMPACT_NAMES = 5,
    COMPACT_SWITCH_NAME = 6,
    COMPACT_WAKING_TIME = 7,
    COMPACT_WAKING_PID = 8,
    COMPACT_WAKING_CPU = 9,
    COMPACT_WAKING_PRIO = 10,
    COMPACT_WAKING_NAME = 11,
    COMPACT_WAKING_FLAGS = 12,
};

/* FtraceEvent, and the messages inside it */
enum {
    FTRACE_TIME = 1,
    FTRACE_PID = 2,
    FTRACE_SWITCH = 4,
    FTRACE_FLAGS = 5,
    FTRACE_CPU_FREQUENCY = 11,
    FTRACE_WAKEUP = 17,
    FTRACE_BLOCKED_REASON = 18,
    FTRACE_WAKING = 20,
    FTRACE_NEW_TASK = 235,
    FTRACE_GENERIC = 327,
    SWITCH_PREV_NAME = 1,
    SWITCH_PREV_STATE = 4,
    SWITCH_NEXT_NAME = 5,
    SWITCH_NEXT_PID = 6,
    SWITCH_NEXT_PRIO = 7,
    WAKING_NAME = 1,
    WAKING_PID = 2,
    WAKING_PRIO = 3,
    WAKING_CPU = 5,
    BLOCKED_PID = 1,
    BLOCKED_CALLER = 2,
    BLOCKED_IO_WAIT = 3,
    NEW_TASK_PID = 1,
    NEW_TASK_NAME = 2,
    NEW_TASK_FLAGS = 3,
    POWER_STATE = 1,
    POWER_CPU = 2,
    GENERIC_NAME = 1,
    GENERIC_FIELD = 2,
    GENERIC_SIGNED = 4,
    GENERIC_UNSIGNED = 5,
};

/* ClockSnapshot, and BuiltinClock */
enum {
    SNAPSHOT_CLOCK = 1,
    SNAPSHOT_PRIMARY = 2,
    READING_CLOCK = 1,
    READING_TIME = 2,
    READING_IS_INCREMENTAL = 3,
    READING_UNIT = 4,
    BUILTIN_MONOTONIC = 3,
    BUILTIN_MONOTONIC_RAW = 5,
    BUILTIN_BOOTTIME = 6,
};

/* ProcessTree, SystemInfo and TraceStats */
enum {
    TREE_PROCESS = 1,
    TREE_THREAD = 2,
    TREE_PROCESS_PID = 1,
    TREE_PROCESS_PARENT = 2,
    TREE_PROCESS_ARGUMENT = 3,
    TREE_PROCESS_IS_KERNEL = 8,
    TREE_THREAD_TID = 1,
    TREE_THREAD_NAME = 2,
    TREE_THREAD_PID = 3,
    SYSTEM_UTSNAME = 1,
    SYSTEM_CPU_COUNT = 8,
    UTSNAME_SYSTEM = 1,
    UTSNAME_RELEASE = 3,
    UTSNAME_MACHINE = 4,
    STATS_BUFFER = 1,
    BUFFER_OVERWRITTEN = 3,
    BUFFER_DISCARDED = 18,
};

/* InternedData, and the messages inside it, which all start with their id */
enum {
    INTERNED_CATEGORY = 1,
    INTERNED_EVENT_NAME = 2,
    INTERNED_ANNOTATION_NAME = 3,
    INTERNED_FUNCTION = 5,
    INTERNED_FRAME = 6,
    INTERNED_CALLSTACK = 7,
    INTERNED_BUILD_ID = 16,
    INTERNED_PATH_PART = 17,
    INTERNED_SOURCE_PATH = 18,
    INTERNED_MAPPING = 19,
    INTERNED_KERNEL_SYMBOL = 26,
    INTERNED_ANNOTATION_STRING = 29,
    ENTRY_ID = 1,
    ENTRY_STRING = 2,
    CALLSTACK_FRAME = 2,
    FRAME_FUNCTION = 2,
    FRAME_MAPPING = 3,
    FRAME_OFFSET = 4,
    FRAME_SOURCE_PATH = 5,
    FRAME_LINE = 6,
    MAPPING_BUILD_ID = 2,
    MAPPING_LOAD_BIAS = 6,
    MAPPING_PATH_PART = 7,
    MAPPING_EXACT_OFFSET = 8,
};

/* ModuleSymbols, AddressSymbols and Line */
enum {
    SYMBOLS_PATH = 1,
    SYMBOLS_BUILD_ID = 2,
    SYMBOLS_ADDRESS = 3,
    ADDRESS_OFFSET = 1,
    ADDRESS_LINE = 2,
    LINE_FUNCTION = 1,
    LINE_FILE = 2,
    LINE_NUMBER = 3,
};

/* PerfSample, PerfSampleDefaults, and its Timebase */
enum {
    SAMPLE_CPU = 1,
    SAMPLE_PID = 2,
    SAMPLE_TID = 3,
    SAMPLE_CALLSTACK = 4,
    SAMPLE_MODE = 5,
    SAMPLE_TIMEBASE_COUNT = 6,
    SAMPLE_UNWIND_ERROR = 16,
    SAMPLE_RECORDS_LOST = 17,
    SAMPLE_PRODUCER_EVENT = 19,
    NO_UNWIND_ERROR = 1,
    SAMPLE_DEFAULTS_TIMEBASE = 1,
    TIMEBASE_PERIOD = 1,
    TIMEBASE_FREQUENCY = 2,
    TIMEBASE_TRACEPOINT = 3,
    TIMEBASE_COUNTER = 4,
    TIMEBASE_RAW_EVENT = 5,
    TIMEBASE_NAME = 10,
    TRACEPOINT_NAME = 1,
    COUNTER_CPU_CLOCK = 1,
};

/* TrackDescriptor, and the descriptors inside it */
enum {
    TRACK_UUID = 1,
    TRACK_NAME = 2,
    TRACK_PROCESS = 3,
    TRACK_THREAD = 4,
    TRACK_PARENT = 5,
    TRACK_COUNTER = 8,
    TRACK_STATIC_NAME = 10,
    TRACK_ATRACE_NAME = 13,
    PROCESS_PID = 1,
    PROCESS_NAME = 6,
    THREAD_PID = 1,
    THREAD_TID = 2,
    THREAD_NAME = 5,
    THREAD_REFERENCE_US = 6,
    COUNTER_MULTIPLIER = 4,
    COUNTER_IS_INCREMENTAL = 5,
    COUNTER_UNIT_NAME = 6,
};

/* TrackEvent, its LegacyEvent, and DebugAnnotation */
enum {
    EVENT_DELTA_US = 1,
    EVENT_CATEGORY_ID = 3,
    EVENT_ANNOTATION = 4,
    EVENT_LEGACY = 6,
    EVENT_TYPE = 9,
    EVENT_NAME_ID = 10,
    EVENT_TRACK = 11,
    EVENT_ABSOLUTE_US = 16,
    EVENT_CATEGORY = 22,
    EVENT_NAME = 23,
    EVENT_VALUE = 30,
    EVENT_REAL_VALUE = 44,
    EVENT_FLOW = 47,
    EVENT_CALLSTACK = 56,
    TYPE_BEGIN = 1,
    TYPE_END = 2,
    TYPE_INSTANT = 3,
    TYPE_COUNTER = 4,
    LEGACY_NAME_ID = 1,
    LEGACY_PHASE = 2,
    LEGACY_DURATION_US = 3,
    ANNOTATION_NAME_ID = 1,
    ANNOTATION_UNSIGNED = 3,
    ANNOTATION_SIGNED = 4,
    ANNOTATION_STRING = 6,
    ANNOTATION_NAME = 10,
    ANNOTATION_STRING_ID = 17,
};
