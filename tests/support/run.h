/* Runs programs, `weft` above all, as a user would. Whatever goes wrong fails the test. */
#pragma once

#include <json-glib/json-glib.h>

#define WEFT_PROGRAM (WEFT_BUILD_DIR "/weft")

/* A NULL-terminated argument list: ARGS("report", path). */
#define ARGS(...) ((const char *const[]){__VA_ARGS__, NULL})

typedef struct {
    int status; /* the exit status, or 128 + N after signal N */
    char *out;
    char *err;
} TestRun;

/* Runs argv[0], found on PATH, with no input. */
TestRun *test_run(const char *const *argv);
TestRun *test_run_weft(const char *const *arguments);
void test_run_destroy(TestRun *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TestRun, test_run_destroy)

/* Runs `weft`, which must succeed, and returns the one JSON object that it printed. */
JsonObject *test_run_weft_json(const char *const *arguments);

/* A folder for one test's files; destroying it removes them. */
typedef struct {
    char *path;
    GPtrArray *names;
} TestFolder;

TestFolder *test_folder_create(void);
/* The path of `name` in the folder, which owns the string. */
const char *test_folder_path(TestFolder *folder, const char *name);
void test_folder_destroy(TestFolder *folder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TestFolder, test_folder_destroy)

#define assert_contains(text, part) test_assert_contains(G_STRLOC, text, part)
void test_assert_contains(const char *where, const char *text, const char *part);

/* As g_assert_cmpmem, whose lengths are ints. */
#define assert_same_bytes(left, left_size, right, right_size)                                      \
    test_assert_same_bytes(G_STRLOC, left, left_size, right, right_size)
void test_assert_same_bytes(const char *where, const void *left, size_t left_size,
                            const void *right, size_t right_size);
