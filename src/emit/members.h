/* The members of a stage's struct: what the host passes to the kernel, and the scalars that the
 * kernel prepares from it. Each is added when code first asks for it. */
#ifndef EMIT_MEMBERS_H
#define EMIT_MEMBERS_H

#include "emit/code.h"

typedef struct {
    const char *type, *name;
} Member;

struct Members {
    Emitter *emitter;
    Names *names; /* shared by all the stage's functions, so that no local hides a member */
    Code *host, *prepare;
    const char *path;       /* the host's name for the struct */
    const GPtrArray *fresh; /* the Buffers that earlier passes of the same kernel write */
    GString *declarations;
    GPtrArray *given;   /* the Members that the host gives, in order */
    GString *arguments; /* the host's assignments to them */
    GHashTable *values, *divisors, *arrays;
};

/* `space` is the host's expression for the stage's extents. */
Members *members_new(Emitter *emitter, Code *host, const char *path, const char *space);

const char *member_value(Members *members, Node *closed);
const char *member_divisor(Members *members, Node *size);
const char *member_array(Members *members, const Buffer *buffer, bool written);
/* Adds `memo`, which starts out as the elements of `buffer`, and `memo_start`. The pass that
 * `reads` it also has `memo_rows`. */
void member_memo(Members *members, const Buffer *buffer, bool reads);
/* Adds `origin`, which is 0 until a task sets it. */
void member_origin(Members *members);
/* A member of the call's scalars, on the device. */
const char *member_scalar(Members *members, const char *name);

#endif
