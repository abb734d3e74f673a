{#
    Text to a type, or null. DuckDB's own casts are too willing: '1.5' becomes 2, '0x1F' 31 and
    'epoch' a date. So a pattern decides what is of the type, and the cast only converts.
    They use no `case`, which lets DuckDB evaluate them once for each distinct value.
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

{# Up to four decimals. More are only taken for the noise of a float, as in 59.970000000000006. #}
{% macro as_money(column) -%}
    try_cast({{ matching(column, '[+-]?\\d{0,12}(?:\\.\\d{0,4}(?:0*|0{5}\\d*|9{5}\\d*))?') }} as decimal(18, 4))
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
    {{ as_date("regexp_replace(" ~ column ~ ", '^\\s*(\\d\\d?)/(\\d\\d?)/(\\d{4})(?: [\\d:]+(?: ?[AaPp][Mm])?)?\\s*$', '\\3-\\1-\\2')") }}
{%- endmacro %}

{# A time of day as four digits, with the leading zeros that a spreadsheet drops put back. #}
{% macro as_hhmm(column) -%}
    nullif(regexp_extract(
        regexp_replace({{ column }}, '^\s*(\d{1,4})(?:\.0*)?\s*$|^\s*(\d\d?):(\d\d)\s*$', '#000\1\2\3'),
        '^#0{0,3}((?:[01]\d|2[0-3])[0-5]\d|2400)$', 1
    ), '')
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
