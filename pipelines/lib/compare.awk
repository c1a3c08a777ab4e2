# Prints a task for each run whose comparison is missing or stale. Fails if there is no baseline.

END {
    if (!find_bases())
        exit 1
    for (i = 1; i <= run_count; i++) {
        key = keys[i]
        if (key in base && !is_compared(key))
            print key, wanted[key], base[key], run[key] encode(" against ") run[base[key]]
    }
}
