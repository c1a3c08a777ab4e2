# Prints the index, as the JSON Lines that json2msgpack reads.

BEGIN {
    count = split("run date status reason regression report diff steps step_us device_us " \
        "exposed_comm_us idle_us peak_bytes job baseline change", columns, " ")
    split("steps step_us device_us exposed_comm_us idle_us peak_bytes", figure_names, " ")
    for (i = 1; i <= count; i++)
        type[columns[i]] = columns[i] ~ /_us$/ ? "real" : columns[i] ~ /steps|bytes/ ? "integer" : "text"
    type["change_pct"] = "real"
}

function quoted(text,    json) {
    while (match(text, /["\\\001-\037]/)) {
        json = json substr(text, 1, RSTART - 1) sprintf("\\u%04x", code[substr(text, RSTART, 1)])
        text = substr(text, RSTART + 1)
    }
    return json text == "" ? "null" : "\"" json text "\""
}

function describe(key,    i, numbers) {
    split("", cell)
    cell["run"] = quoted(decode(run[key]))
    cell["job"] = quoted(decode(job[key]))
    cell["date"] = quoted(date[key])
    cell["status"] = quoted(outcome[key])
    cell["reason"] = quoted(reason[key])
    for (i = split(figures[key], numbers, ","); i > 0; i--)
        cell[figure_names[i]] = numbers[i]
    if (outcome[key] == "ok")
        cell["report"] = quoted("runs/" key "/report.html")
    if (!is_compared(key))
        return
    cell["baseline"] = quoted(decode(run[base[key]]))
    cell["regression"] = quoted(regressed[key])
    cell["change"] = quoted(change[key])
    if (regressed[key] == "yes")
        cell["regressed"] = cell["change"]
    if (regressed[key] != "")
        cell["diff"] = quoted("runs/" key "/diff.html")
}

function open_table(table, title, count, names, hints,    i, list, types, units) {
    for (i = 1; i <= count; i++) {
        list = list "," quoted(names[i])
        types = types "," quoted(names[i] in type ? type[names[i]] : "text")
        units = units "," quoted(names[i] ~ /_us$/ ? "us" : names[i] ~ /_bytes$/ ? "B" : \
            names[i] ~ /_pct$/ ? "%" : "")
    }
    printf "{\"type\":\"table\",\"table\":\"%s\",\"program\":\"profile-archive\",\"title\":\"%s\"," \
        "\"columns\":[%s],\"types\":[%s],\"units\":[%s],%s}\n",
        table, title, substr(list, 2), substr(types, 2), substr(units, 2), hints
}

function change_from_first(name, figure) {
    if (first[name, figure] + 0 == 0)
        first[name, figure] = cell[figure] + 0
    return first[name, figure] ? sprintf("%.3f", 100 * cell[figure] / first[name, figure] - 100) : ""
}

# With `needed`, only the runs that have that figure; and no table if none has.
function write_table(table, title, count, names, hints, needed,    i, j, rows) {
    if (needed == "")
        open_table(table, title, count, names, hints)
    for (i = 1; i <= run_count; i++) {
        describe(keys[i])
        if (needed != "" && cell[needed] == "")
            continue
        if (needed != "")
            cell["change_pct"] = change_from_first(job[keys[i]], needed)
        if (!rows++ && needed != "")
            open_table(table, title, count, names, hints)
        printf "{\"type\":\"row\",\"table\":\"%s\"", table
        for (j = 1; j <= count; j++)
            printf ",\"%s\":%s", names[j], cell[names[j]] == "" ? "null" : cell[names[j]]
        print "}"
    }
    if (rows || needed == "")
        printf "{\"type\":\"table_end\",\"table\":\"%s\",\"rows\":%d}\n", table, rows
}

# On one axis of time, a large job would flatten all the others.
function write_trend(table, title, figure,    names) {
    write_table(table, title (job_count > 1 ? ", against the first run of each job" : ""),
        split("run date job " figure " regressed change_pct", names, " "), names,
        "\"chart\":\"line\",\"x\":\"date\",\"y\":\"" (job_count > 1 ? "change_pct" : figure) \
        "\",\"group\":\"job\",\"mark\":\"regressed\"", figure)
}

function write_summary(    i, failed, worse) {
    for (i = 1; i <= run_count; i++) {
        failed += outcome[keys[i]] != "ok"
        worse += is_compared(keys[i]) && regressed[keys[i]] == "yes"
    }
    printf "{\"type\":\"finding\",\"table\":\"runs\",\"severity\":\"info\",\"summary\":true," \
        "\"text\":\"%d run%s of %d job%s: %d regressed, and %d could not be read.\"}\n",
        run_count, run_count == 1 ? "" : "s", job_count, job_count == 1 ? "" : "s", worse, failed
}

# A job's earlier troubles are history, and stay in the table.
function write_finding(key,    text) {
    describe(key)
    text = outcome[key] != "ok" ? cell["reason"] : cell["regressed"]
    if (text != "" && text != "null")
        printf "{\"type\":\"finding\",\"table\":\"runs\",\"severity\":\"warning\",\"text\":%s %s: %s}\n",
            substr(cell["run"], 1, length(cell["run"]) - 1),
            outcome[key] == "ok" ? "regressed" : "could not be read", substr(text, 2)
}

END {
    find_bases()
    print "{\"type\":\"header\",\"format\":\"profpipe\",\"version\":1,\"table\":\"runs\"}"
    write_table("runs", "Runs", count, columns, "\"link\":\"report,diff\"")
    for (i = 1; i <= run_count; i++) {
        if (i == run_count || job[keys[i]] != job[keys[i + 1]]) {
            job_count++
            write_finding(keys[i])
        }
    }
    write_summary()
    write_trend("step_trend", "Step time", "step_us")
    write_trend("device_trend", "Device time for each step", "device_us")
    write_trend("memory_trend", "Peak memory", "peak_bytes")
    print "{\"type\":\"end\"}"
}
