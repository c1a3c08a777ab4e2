/* Fills in what a row of work is and costs, from its instruction or from what else there is. */
#pragma once

#include "model/calls/calls.h"
#include "model/work.h"

/* Its name, its place in the user's program and its cost. `remark` may be NULL. */
void describe_costed(struct work_table *table, struct work *work,
                     const struct hlo_instruction *instruction, const struct hlo_cost *cost,
                     const char *remark);

/* The same for kernels that name an instruction but are not its work. It gives no cost. */
void describe_helper(struct work_table *table, struct work *work,
                     const struct hlo_instruction *instruction);

/* Part of describe_costed(), for an instruction that is matrix work or holds that part. */
void describe_matrix(struct work_table *table, struct work *work,
                     const struct hlo_instruction *instruction, const struct hlo_instruction *part);

/* For a row of PyTorch's. */
void describe_call(struct work_table *table, struct work *work);

/* That of an op, by its rule, or else by the kernel that is the most of it. */
enum category call_category(const struct call *call, const struct op *kernel);

void describe_unresolved(struct work_table *table, struct work *work);
