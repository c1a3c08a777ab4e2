/* The category of a kernel whose instruction is not known. */
#pragma once

#include "hlo/category.h"
#include "stream/profile.h"

enum category classify_kernel(const struct op *op);
