/* The importer that tells what a file is, and hands it to the importer for that. */
#pragma once

#include "stream/importer.h"

struct any_settings {
    bool is_shallow; /* a directory's subdirectories are not read */
};

extern const struct importer any_importer;
