# From lines "file MTIME SIZE DATE PATH", prints a task for each run that is new or has changed.

function is_profile(name) {
    return name ~ /\.(xplane\.pb|kineto\.json|mp)$/ || name ~ /(^|[._-])(trace|rank)[-_]?[0-9]*\.json$/
}

function is_read(name) {
    return name ~ /\.(pb|json|jsonl|csv|tsv|mp|hlo)$/ || name ~ /(optimizations.*|\.hlo)\.txt$/
}

# Copying changes a file's time, so a date in the directory's name comes first.
function date_of(directory,    name, digits) {
    name = directory
    sub(/.*\//, "", name)
    name = "/" name "/"
    if (!match(name, "[^0-9]20[0-9][0-9][-_]?(0[1-9]|1[0-2])[-_]?(0[1-9]|[12][0-9]|3[01])" \
        "([-_T ]?([01][0-9]|2[0-3])[-_:]?[0-5][0-9]([-_:]?[0-5][0-9])?)?[^0-9]"))
        return newest[directory] "Z"
    digits = substr(name, RSTART, RLENGTH) "000000"
    gsub(/[^0-9]/, "", digits)
    return substr(digits, 1, 4) "-" substr(digits, 5, 2) "-" substr(digits, 7, 2) "T" \
        substr(digits, 9, 2) ":" substr(digits, 11, 2) ":" substr(digits, 13, 2) "Z"
}

function job_of(directory,    above) {
    above = "/" directory
    if (!sub(/\/plugins\/profile(\/.*)?$/, "", above))
        sub(/\/[^\/]*$/, "", above)
    return above == "" ? "." : substr(above, 2)
}

# A name that is safe in any shell and any URL, and can still be recognised.
function key_of(directory,    name) {
    name = directory
    sub(/plugins\/profile\//, "", name)
    gsub(/[^A-Za-z0-9_]+/, "-", name)
    name = substr(name, length(name) > 60 ? length(name) - 59 : 1) "-" hash(directory)
    sub(/^-+/, "", name)
    return name
}

{
    split($0, facts, " ")
    path = substr($0, length(facts[1] facts[2] facts[3] facts[4]) + 5)
    directory = match(path, /.*\//) ? substr(path, 1, RLENGTH - 1) : "."
    name = substr(path, RLENGTH > 0 ? RLENGTH + 1 : 1)
    sub(/\.gz$/, "", name)
    if (!is_read(name) || name ~ /^\./)
        next
    contents[directory] = contents[directory] name " " facts[2] " " facts[3] "/"
    age = ENVIRON["NOW"] - int(facts[2])
    if (age < ENVIRON["SETTLE"] + 0 && -age < ENVIRON["SETTLE"] + 0)
        is_unsettled[directory] = 1
    # PyTorch's traces have any name, so a worker must look into other JSON.
    if (!is_profile(name) && (name !~ /\.json$/ || directory in is_sure))
        next
    if (!(directory in newest))
        directories[++directory_count] = directory
    if (is_profile(name) && !(directory in is_sure)) {
        is_sure[directory] = 1
        newest[directory] = ""
    }
    if (substr(facts[4], 1, 19) > newest[directory])
        newest[directory] = substr(facts[4], 1, 19)
}

END {
    for (i = 1; i <= directory_count; i++) {
        directory = directories[i]
        key = key_of(directory)
        now = "s" hash(contents[directory] ENVIRON["OPTIONS"])
        is_present[key] = 1
        if (!(directory in is_unsettled) && passed_over[key] != now &&
            (signature[key] != now || (ENVIRON["RETRIES"] != "" && outcome[key] != "ok")))
            print key, now, encode(directory), encode(job_of(directory)), date_of(directory),
                directory in is_sure || key in is_run ? "sure" : "unsure"
    }
    # A failure that has been cleared away is no part of the history.
    for (key in is_run) {
        if (outcome[key] != "ok" && !(key in is_present))
            print key >ENVIRON["GONE"]
    }
}
