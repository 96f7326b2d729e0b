/* The few parts of the JVM Tool Interface that the agent uses, so that building it needs no JDK.
 * The interface's specification fixes these numbers and layouts for all versions. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct JavaObject *JavaObject;
typedef struct JavaMethod *JavaMethod;

/* An interface is a pointer to a table of functions, which take the interface first. */
typedef void (*JvmFunction)(void);
typedef struct {
    const JvmFunction *functions;
} JvmInterface;

#define JVM_GET_ENVIRONMENT 6 /* an index in the table of a virtual machine */
#define JVMTI_VERSION_1 0x30010000
#define JVMTI_MAJOR_VERSION(version) ((version) >> 16 & 0xfff)

typedef struct {
    int64_t start; /* an index in the bytecode */
    int32_t line;
} JvmtiLine;

/* Each is a function's position in the table, counted from 1, and its further parameters. */
#define JVMTI_SET_EVENT_MODE 2, int32_t, int32_t, JavaObject, ...
#define JVMTI_DEALLOCATE 47, void *
#define JVMTI_GET_CLASS_SIGNATURE 48, JavaObject, char **, char **
#define JVMTI_GET_SOURCE_FILE_NAME 50, JavaObject, char **
#define JVMTI_GET_CLASS_METHODS 52, JavaObject, int32_t *, JavaMethod **
#define JVMTI_GET_CLASS_LOADER 57, JavaObject, JavaObject *
#define JVMTI_GET_METHOD_NAME 64, JavaMethod, char **, char **, char **
#define JVMTI_GET_METHOD_CLASS 65, JavaMethod, JavaObject *
#define JVMTI_GET_LINE_TABLE 70, JavaMethod, int32_t *, JvmtiLine **
#define JVMTI_GET_METHOD_LOCATION 71, JavaMethod, int64_t *, int64_t *
#define JVMTI_GET_LOADED_CLASSES 78, int32_t *, JavaObject **
#define JVMTI_GET_VERSION 88, int32_t *
#define JVMTI_SET_EVENT_CALLBACKS 122, const JvmFunction *, int32_t
#define JVMTI_GENERATE_EVENTS 123, int32_t
#define JVMTI_ADD_CAPABILITIES 142, const uint32_t *

/* Calls one of those, and is true if it succeeds. */
#define JVMTI_CALL(jvmti, function, ...) (JVMTI_FUNCTION(jvmti, function)(jvmti, __VA_ARGS__) == 0)
#define JVMTI_FUNCTION(jvmti, position, ...)                                                       \
    ((int32_t(*)(JvmInterface *, __VA_ARGS__))(jvmti)->functions[(position)-1])

/* Bits of the first of the four words of capabilities. */
enum {
    JVMTI_CAN_GET_SOURCE_FILE_NAME = 1 << 11,
    JVMTI_CAN_GET_LINE_NUMBERS = 1 << 12,
    JVMTI_CAN_REPORT_COMPILED_METHODS = 1 << 27,
};

/* The table of callbacks starts with that of the first event. */
enum {
    JVMTI_FIRST_EVENT = 50,
    JVMTI_EVENT_VM_INIT = 50,
    JVMTI_EVENT_CLASS_PREPARE = 56,
    JVMTI_EVENT_COMPILED_METHOD = 68,
    JVMTI_EVENT_GENERATED_CODE = 70,
};

/* The frames of the code that ends at an address, innermost first. */
typedef struct {
    const void *end;
    int32_t count;
    const JavaMethod *methods;
    const int32_t *indexes; /* in each method's bytecode */
} JvmtiFrames;

/* HotSpot describes a compiled method with a list of these. */
#define JVMTI_INLINING_RECORD 2
typedef struct JvmtiCompileRecord {
    int32_t kind;
    int32_t versions[2];
    const struct JvmtiCompileRecord *next;
    int32_t count; /* this and the rest are there only in an inlining record */
    const JvmtiFrames *frames;
} JvmtiCompileRecord;

__attribute__((visibility("default"))) int32_t Agent_OnLoad(JvmInterface *machine,
                                                            const char *folder, void *reserved);
