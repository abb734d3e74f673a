{# As BTS has it: cancelled and diverted flights count as not on time, unknown ones not at all. #}
{% macro on_time_pct() -%}
    {{ percent('on_time_flights', 'scheduled_flights - unknown_flights') }}
{%- endmacro %}
