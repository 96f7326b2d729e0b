#include "analysis/sql/groups.h"

#include "analysis/model/index/row_set.h"
#include "analysis/model/index/search.h"

#include <string.h>

/* A value with no padding. Text is interned, so equal texts are one pointer. */
typedef struct {
    int64_t type;
    union {
        int64_t integer;
        const char *text;
    };
} Key;

typedef struct {
    Key keys[WEFT_SQL_MAX_GROUP_TERMS];
    uint32_t first; /* of its members */
    uint32_t last;
} Group;

typedef struct {
    uint32_t part;
    uint32_t index;
    uint32_t next; /* in its group, or WEFT_NONE */
} Member;

struct WeftSqlGroups {
    WeftSqlScan *scan;
    GArray *groups;
    GArray *members;
    guint next_group;
    uint32_t next_member;
};

typedef struct {
    const WeftSqlGroupTerm *terms;
    uint32_t count;
} Order;

/* NULL comes first, as in SQL. */
static int compare_groups(const void *left, const void *right, void *data)
{
    const Order *order = data;
    for (uint32_t i = 0; i < order->count; i++) {
        const Key *a = &((const Group *)left)->keys[i], *b = &((const Group *)right)->keys[i];
        const int sign = a->type != b->type         ? WEFT_COMPARE(a->type, b->type)
                         : a->type == WEFT_SQL_TEXT ? strcmp(a->text, b->text)
                                                    : WEFT_COMPARE(a->integer, b->integer);
        if (sign != 0)
            return order->terms[i].is_descending ? WEFT_COMPARE(0, sign) : sign;
    }
    return 0;
}

static Key key_of(WeftSqlValue value, GStringChunk *texts)
{
    Key key = {value.type, .integer = value.type == WEFT_SQL_INTEGER ? value.integer : 0};
    if (value.type == WEFT_SQL_TEXT)
        key.text = g_string_chunk_insert_const(texts, value.text);
    return key;
}

WeftSqlGroups *weft_sql_groups_create(WeftSqlScan *scan, const WeftSqlGroupTerm *terms,
                                      uint32_t count)
{
    g_autoptr(GStringChunk) texts = g_string_chunk_new(1024);
    GArray *members = g_array_new(FALSE, FALSE, sizeof(Member));
    WeftRowSet set;
    weft_row_set_init(&set, sizeof(Group), count * sizeof(Key));
    for (const WeftSqlRow *row; (row = weft_sql_scan_step(scan));) {
        Group wanted = {.first = members->len};
        for (uint32_t i = 0; i < count; i++)
            wanted.keys[i] = key_of(weft_sql_column_get(terms[i].column, row), texts);
        Group *group = weft_row_set_get(&set, &wanted);
        if (group->first != members->len)
            g_array_index(members, Member, group->last).next = members->len;
        group->last = members->len;
        g_array_append_val(members, ((Member){row->part, row->index, WEFT_NONE}));
    }
    GArray *groups = weft_row_set_steal(&set);
    g_array_sort_with_data(groups, compare_groups, &(Order){terms, count});
    return g_memdup2(&(WeftSqlGroups){scan, groups, members, 0, WEFT_NONE}, sizeof(WeftSqlGroups));
}

void weft_sql_groups_destroy(WeftSqlGroups *groups)
{
    g_array_unref(groups->groups);
    g_array_unref(groups->members);
    g_free(groups);
}

const WeftSqlRow *weft_sql_groups_step(WeftSqlGroups *groups)
{
    if (groups->next_member == WEFT_NONE) {
        if (groups->next_group == groups->groups->len)
            return NULL;
        groups->next_member = g_array_index(groups->groups, Group, groups->next_group++).first;
    }
    const Member *member = &g_array_index(groups->members, Member, groups->next_member);
    groups->next_member = member->next;
    return weft_sql_scan_revisit(groups->scan, member->part, member->index);
}
