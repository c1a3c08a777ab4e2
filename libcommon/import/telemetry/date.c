#include "import/telemetry/date.h"

#include "base/text.h"

#include <ctype.h>
#include <strings.h>

#define LONGEST_NUMBER 9

struct number {
    int64_t value;
    size_t digits;
};

/* What the text has given so far. */
struct parts {
    struct number numbers[3]; /* of the date */
    size_t number_count;
    int64_t named_month;
    bool has_dots;
    bool has_time;
};

static bool starts_with_digit(struct span text)
{
    return text.size && isdigit((unsigned char)text.data[0]);
}

static bool accept(struct span *text, char c)
{
    bool is_there = text->size && text->data[0] == c;

    *text = span_after(*text, is_there);
    return is_there;
}

/* The value is that of the first nine digits. */
static struct number take_number(struct span *text)
{
    struct number number = {0};

    for (; starts_with_digit(*text); *text = span_after(*text, 1)) {
        if (++number.digits <= LONGEST_NUMBER)
            number.value = number.value * 10 + (text->data[0] - '0');
    }
    return number;
}

static bool take_offset(struct span *text, int64_t *offset_s)
{
    int64_t sign = accept(text, '-') ? -1 : accept(text, '+');
    struct number hours = take_number(text);
    int64_t minutes = accept(text, ':') ? take_number(text).value : 0;

    if (hours.digits == 4) {
        minutes = hours.value % 100;
        hours.value /= 100;
    }
    *offset_s = sign * (hours.value * 60 + minutes) * 60;
    return sign && hours.digits && hours.value < 24 && minutes < 60;
}

bool date_parse_offset(struct span text, int64_t *offset_s)
{
    return take_offset(&text, offset_s) && !text.size;
}

/* `first` is the hour, with the mark after it taken; or all of 160606. */
static bool take_time(struct span *text, struct number first, char mark, struct date *date)
{
    bool is_compact = first.digits == 6;
    struct number minute =
        is_compact ? (struct number){first.value / 100 % 100, 2} : take_number(text);
    struct number second = {is_compact ? first.value % 100 : 0, 2};

    bool has_seconds = is_compact || accept(text, mark);

    if (has_seconds && !is_compact)
        second = take_number(text);
    if (text->size > 1 && starts_with_digit(span_after(*text, 1)) &&
        (accept(text, '.') || accept(text, ','))) {
        struct number fraction = take_number(text);

        date->nanosecond = fraction.value;
        for (size_t i = fraction.digits; i < LONGEST_NUMBER; i++)
            date->nanosecond *= 10;
        date->lacks_hour = !has_seconds;
    }
    date->second =
        ((is_compact ? first.value / 10000 : first.value) * 60 + minute.value) * 60 + second.value;
    date->second /= date->lacks_hour ? 60 : 1;
    return (is_compact || first.digits <= 4) && minute.digits == 2 && minute.value < 60 &&
           second.digits == 2 && second.value <= 60;
}

/* Its place among the names, from 1, if it is one of them or three letters or more of one. */
static int64_t find_name(struct span word, const char *const *names, size_t count)
{
    for (size_t i = 0; word.size >= 3 && i < count; i++) {
        if (strncasecmp(word.data, names[i], word.size) == 0)
            return (int64_t)i + 1;
    }
    return 0;
}

static bool word_is(struct span word, const char *name)
{
    return word.size == strlen(name) && strncasecmp(word.data, name, word.size) == 0;
}

static bool take_word(struct span *text, struct parts *parts, struct date *date)
{
    static const char *const months[] = {"january",   "february", "march",    "april",
                                         "may",       "june",     "july",     "august",
                                         "september", "october",  "november", "december"};
    static const char *const weekdays[] = {"monday", "tuesday",  "wednesday", "thursday",
                                           "friday", "saturday", "sunday"};
    const int64_t half_day = SECONDS_PER_DAY / 2;
    struct span word = {text->data, 0};

    while (word.size < text->size && isalpha((unsigned char)word.data[word.size]))
        word.size++;
    *text = span_after(*text, word.size);
    if (word_is(word, "am") || word_is(word, "pm")) {
        date->second = date->second % half_day + (word_is(word, "pm") ? half_day : 0);
        return parts->has_time;
    }
    if (word_is(word, "z") || word_is(word, "utc") || word_is(word, "gmt"))
        return date->has_offset = true;
    if (!parts->named_month && (parts->named_month = find_name(word, months, COUNT_OF(months))))
        return true;
    if (word_is(word, "t") || word_is(word, "at") || find_name(word, weekdays, COUNT_OF(weekdays)))
        return true;
    date->has_vague_zone = parts->has_time && word.size >= 3 && word.size <= 5 &&
                           tolower((unsigned char)word.data[word.size - 1]) == 't';
    return date->has_vague_zone;
}

static bool take_figures(struct span *text, struct parts *parts, struct date *date)
{
    struct number number = take_number(text);

    if (!parts->has_time &&
        (accept(text, ':') || (number.digits == 6 && parts->number_count == 3))) {
        parts->has_time = true;
        return take_time(text, number, ':', date);
    }
    /* 2026-04-25_23-58-00, as in the name of a file */
    if (!parts->has_time && parts->number_count == 3 && accept(text, '-')) {
        parts->has_time = true;
        return take_time(text, number, '-', date);
    }
    if (number.digits == 8 && !parts->number_count) {
        parts->numbers[0] = (struct number){number.value / 10000, 4};
        parts->numbers[1] = (struct number){number.value / 100 % 100, 2};
        parts->numbers[2] = (struct number){number.value % 100, 2};
        parts->number_count = 3;
        return true;
    }
    if (parts->number_count == COUNT_OF(parts->numbers))
        return false;
    parts->numbers[parts->number_count++] = number;
    parts->has_dots |= span_starts_with(*text, ".");
    return number.digits <= 4;
}

static bool take_part(struct span *text, struct parts *parts, struct date *date)
{
    char c = text->data[0];

    if (isdigit((unsigned char)c))
        return take_figures(text, parts, date);
    if (isalpha((unsigned char)c))
        return take_word(text, parts, date);
    if (parts->has_time &&
        (c == '+' || (c == '-' && parts->number_count + !!parts->named_month > 2)))
        return date->has_offset = take_offset(text, &date->offset_s);
    *text = span_after(*text, 1);
    return c && strchr(" ,./-_", c);
}

static void set_day(struct date *date, enum date_order order, struct number year, int64_t month,
                    int64_t day)
{
    static const int64_t days_before[] = {0,   31,  59,  90,  120, 151, 181,
                                          212, 243, 273, 304, 334, 365};
    int64_t full_year = year.digits == 2 ? 2000 + year.value : year.value;
    bool is_leap = full_year % 4 == 0; /* true from 1901 to 2099 */

    date->is_valid[order] =
        full_year >= 1970 && full_year < 2100 && month >= 1 && month <= 12 && day >= 1 &&
        day <= days_before[month] - days_before[month - 1] + (is_leap && month == 2);
    if (date->is_valid[order])
        date->day[order] = (full_year - 1970) * 365 + (full_year - 1969) / 4 +
                           days_before[month - 1] + (is_leap && month > 2) + day - 1;
}

static bool find_day(const struct parts *parts, struct date *date)
{
    const struct number *numbers = parts->numbers;
    bool is_year_first = numbers[0].digits == 4;

    if (parts->number_count != (parts->named_month ? 2 : 3))
        return false;
    for (enum date_order order = DAY_FIRST; order < ORDER_COUNT; order++) {
        size_t month = order == DAY_FIRST || parts->has_dots;

        if (parts->named_month)
            set_day(date, order, numbers[!is_year_first], parts->named_month,
                    numbers[is_year_first].value);
        else if (is_year_first)
            set_day(date, order, numbers[0], numbers[1].value, numbers[2].value);
        else
            set_day(date, order, numbers[2], numbers[month].value, numbers[!month].value);
    }
    return date->is_valid[DAY_FIRST] || date->is_valid[MONTH_FIRST];
}

bool date_parse(struct span text, struct date *date)
{
    struct parts parts = {0};

    *date = (struct date){.is_valid = {true, true}};
    while (text.size) {
        if (!take_part(&text, &parts, date))
            return false;
    }
    date->has_day = parts.number_count || parts.named_month;
    return date->has_day
               ? !date->lacks_hour && date->second <= SECONDS_PER_DAY && find_day(&parts, date)
               : parts.has_time;
}
