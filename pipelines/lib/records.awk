# What profile-archive's awk scripts share: encodings, and the records that open their input.

BEGIN {
    FS = OFS = "\t"
    for (i = 1; i < 256; i++)
        code[sprintf("%c", i)] = i
}

# A text in which \001 stands for a tab and \002 for a line end, as printf's %b would read it.
function encode(text,    plain, byte) {
    while (match(text, /[^A-Za-z0-9_.\/+=@-]/)) {
        byte = code[substr(text, RSTART, 1)]
        plain = plain substr(text, 1, RSTART - 1) sprintf("\\0%03o", byte <= 2 ? byte + 8 : byte)
        text = substr(text, RSTART + 1)
    }
    return plain text
}

function decode(text,    plain, at) {
    while ((at = index(text, "\\")) > 0) {
        plain = plain substr(text, 1, at - 1) \
            sprintf("%c", 64 * substr(text, at + 2, 1) + 8 * substr(text, at + 3, 1) + substr(text, at + 4, 1))
        text = substr(text, at + 5)
    }
    return plain text
}

# 62 bits, in arithmetic that a double holds exactly.
function hash(text,    i, one, other, byte) {
    for (i = 1; i <= length(text); i++) {
        byte = code[substr(text, i, 1)]
        one = (one * 65599 + byte) % 2147483647
        other = (other * 1000003 + byte) % 2147483629
    }
    return sprintf("%08x%08x", one, other)
}

# What a run is compared with: --baseline, or else its job's last run that could be read.
function find_bases(    i, key, chosen, latest) {
    for (i = 1; i <= run_count; i++) {
        if (run[keys[i]] == ENVIRON["BASELINE"] && outcome[keys[i]] == "ok")
            chosen = keys[i]
    }
    for (i = 1; i <= run_count; i++) {
        key = keys[i]
        if (outcome[key] != "ok")
            continue
        if (key != chosen && (chosen != "" || job[key] in latest)) {
            base[key] = chosen != "" ? chosen : latest[job[key]]
            wanted[key] = signature[key] "-" base[key] "-" signature[base[key]] "-" ENVIRON["THRESHOLD"]
        }
        latest[job[key]] = key
    }
    return chosen != "" || ENVIRON["BASELINE"] == ""
}

function is_compared(key) {
    return key in base && compared[key] == wanted[key]
}

$1 == "record" {
    keys[++run_count] = $2
    is_run[$2] = 1
    signature[$2] = $3 ""
    run[$2] = $4 ""
    job[$2] = $5 ""
    date[$2] = $6
    outcome[$2] = $7
    figures[$2] = $8
    reason[$2] = $9
    next
}

# A directory whose JSON is no trace.
$1 == "other" {
    passed_over[$2] = $3 ""
    next
}

$1 == "verdict" {
    compared[$2] = $3
    regressed[$2] = $4
    change[$2] = $5
    next
}
