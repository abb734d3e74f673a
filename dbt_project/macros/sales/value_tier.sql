{% macro value_tier(spend) -%}
    case
        when {{ spend }} > 1000 then 'High Value'
        when {{ spend }} > 500 then 'Medium Value'
        else 'Low Value'
    end
{%- endmacro %}
