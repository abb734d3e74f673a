{#
    Text to a type, or null. DuckDB's own casts are too willing: '1.5' becomes 2, '0x1F' 31 and
    'epoch' a date. So a pattern decides what is of the type, and the cast only converts.
    The usual spelling takes one pattern and no `case`, which DuckDB tries once per distinct value.
#}

{% macro as_text(column) -%}
    nullif(trim({{ column }}), '')
{%- endmacro %}

{# A word from a fixed list, in which letter case means nothing. #}
{% macro as_word(column) -%}
    nullif(regexp_extract(lower({{ column }}), '\S(?:.*\S)?'), '')
{%- endmacro %}

{% macro as_code(column) -%}
    nullif(upper(trim({{ column }})), '')
{%- endmacro %}

{% macro as_integer(column) -%}
    try_cast({{ matching(column, '[+-]?\\d{1,9}(?:\\.0*)?') }} as integer)
{%- endmacro %}

{#
    Up to four decimals. More are only taken for the noise of a float, as in 59.970000000000006.
    1,234.50 and 1.234,50 and 12,5 can each be read one way only. 1,234 cannot, and is not read.
#}
{% macro as_money(column) -%}
    coalesce(
        try_cast({{ matching(column, '[+-]?\\d{0,12}(?:\\.\\d{0,4}(?:0*|0{5}\\d*|9{5}\\d*))?') }} as decimal(18, 4)),
        try_cast(replace({{ matching(column, '[+-]?\\d{1,3}(?:,\\d{3}){1,3}\\.\\d{1,4}') }}, ',', '') as decimal(18, 4)),
        try_cast(translate(
            {{ matching(column, '[+-]?(?:\\d{1,3}(?:\\.\\d{3}){1,3},\\d{1,4}|\\d{1,12},(?:\\d\\d?|\\d{4}))') }}, ',.', '.'
        ) as decimal(18, 4))
    )
{%- endmacro %}

{% macro as_flag(column) -%}
    try_cast(regexp_extract({{ column }}, '^\s*([01]|(?i:true|false))(?:\.0*)?\s*$', 1) as boolean)
{%- endmacro %}

{# Year first, with or without a time of day. #}
{% macro as_date(column) -%}
    try_cast({{ matching(column, '[1-9]\\d{3}[-/]\\d\\d?[-/]\\d\\d?(?:[T ][\\d:.]+)?') }} as date)
{%- endmacro %}

{# Year first, or month first as in the United States: 3/1/2021 12:00:00 AM. #}
{% macro as_us_date(column) -%}
    coalesce(
        {{ as_date(column) }},
        {{ as_date("regexp_replace(" ~ column ~ ", '^\\s*(\\d\\d?)/(\\d\\d?)/(\\d{4})(?: [\\d:]+(?: ?[AaPp][Mm])?)?\\s*$', '\\3-\\1-\\2')") }}
    )
{%- endmacro %}

{# A time of day from 0000 to 2400, as a number. A spreadsheet drops the leading zeros. #}
{% macro as_hhmm(column) -%}
    try_cast({{ matching(column, '(?:\\d|(?:[01]?\\d|2[0-3])?[0-5]\\d|2400)(?:\\.0*)?') }} as integer)
{%- endmacro %}

{# ISO 8601. A timestamp with no offset is in the business time zone. #}
{% macro as_instant(column) -%}
    {%- set day, time = '[1-9]\\d{3}[-/]\\d\\d?[-/]\\d\\d?', '[T ]\\d\\d?:\\d\\d(?::\\d\\d(?:\\.\\d+)?)?' -%}
    {%- set offset = '[+-](?:0\\d|1[0-4])(?::?[0-5]\\d)?' -%}
    case
        when regexp_full_match({{ column }}, '\s*{{ day }}{{ time }}(?:Z| UTC|{{ offset }})\s*')
            then try_cast({{ column }} as timestamptz)
        when regexp_full_match({{ column }}, '\s*{{ day }}(?:{{ time }})?\s*')
            then {{ local_to_instant('try_cast(' ~ column ~ ' as timestamp)', business_time_zone()) }}
        when regexp_full_match({{ column }}, '\s*{{ day }}{{ time }} {{ offset }}\s*')
            then try_cast(regexp_replace({{ column }}, ' ([+-])', '\1') as timestamptz)
    end
{%- endmacro %}

{% macro matching(column, pattern) -%}
    regexp_extract({{ column }}, '^\s*(?:{{ pattern }})\s*$')
{%- endmacro %}
