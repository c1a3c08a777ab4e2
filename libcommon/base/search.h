/* Finding files below a directory. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/vector.h"

/* All zeros is an empty list. It owns the strings. */
struct paths {
    VECTOR(const char *) list;
    struct arena arena;
};

MUST_CHECK bool paths_add(struct paths *paths, struct span path, struct error *error);

/*
 * Adds, in order of name, each file below the directory whose name ends in one of the suffixes
 * (NULL ends that list), with or without ".gz". Of a file and its gzipped twin, it takes the file.
 * It follows links, but enters no directory twice.
 */
MUST_CHECK bool paths_search(struct paths *paths, const char *directory,
                             const char *const *suffixes, struct error *error);

void paths_free(struct paths *paths);

bool path_is_directory(const char *path);

/* The part after the last slash, and the part before it. */
struct span path_base(struct span path);
struct span path_parent(struct span path);

struct span path_without_gz(struct span path);
