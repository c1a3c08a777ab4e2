/* Log directories, which hold each run's profiles in plugins/profile/RUN/, one for each host. */
#pragma once

#include "stream/importer.h"

/* Adds the files with these suffixes, of which there may be none; of runs, only the newest's. */
MUST_CHECK bool logdir_search(struct import *import, const char *directory,
                              const char *const *suffixes, struct paths *paths,
                              struct error *error);
