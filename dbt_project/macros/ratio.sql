{#
    An exact quotient, rounded half away from zero; null if the denominator is zero.
    DuckDB divides decimals as floats, so this scales both sides to whole numbers instead.
#}
{% macro ratio(numerator, denominator, places=2) -%}
    {%- set top = 'cast(cast(' ~ numerator ~ ' as decimal(30, 4)) * 10000 as hugeint)' -%}
    {%- set bottom = 'nullif(cast(cast(' ~ denominator ~ ' as decimal(30, 4)) * 10000 as hugeint), 0)' -%}
    cast(
        cast(
            sign({{ top }}) * sign({{ bottom }})
            * ((2 * {{ 10 ** places }} * abs({{ top }}) + abs({{ bottom }})) // (2 * abs({{ bottom }})))
            as decimal(30, 0)
        ) * 0.{{ '0' * (places - 1) }}1
        as decimal(18, {{ places }})
    )
{%- endmacro %}

{% macro percent(part, whole) -%}
    {{ ratio('100 * (' ~ part ~ ')', whole) }}
{%- endmacro %}
