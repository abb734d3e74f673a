{# Tests of a domain's ledger of batches. #}

{% test every_row_is_accounted_for(model) %}
    select
        batch_id,
        format(
            '{} rows landed, but {} are current, {} superseded and {} quarantined',
            rows_landed, rows_current, rows_superseded, rows_quarantined
        ) as problem
    from {{ model }}
    where (rows_current + rows_superseded + rows_quarantined = rows_landed) is not true
{% endtest %}

{# `waiting` are the reasons that another feed's batch can still lift. They do not count here. #}
{% test batch_is_mostly_valid(model, quarantines, waiting=[], min_rows=20, max_invalid_share=0.5) %}
    {{ config(meta={'waivable': true}) }}
    with suspects as (
        select batch_id, rows_landed
        from {{ model }} semi join {{ batches_on_trial() }} using (batch_id)
        where rows_landed >= {{ min_rows }} and rows_quarantined > {{ max_invalid_share }} * rows_landed
    ),

    faults as (
        {% for quarantine in quarantines -%}
            {{ 'union all' if not loop.first }}
            select batch_id, list_filter(reasons, lambda reason: not list_contains({{ waiting }}, reason)) as reasons
            from {{ quarantine }} semi join suspects using (batch_id)
        {% endfor %}
    )

    select
        batch_id,
        format('{} of {} rows are invalid, mostly for {}', count(*), rows_landed, mode(reasons[1])) as problem
    from faults inner join suspects using (batch_id)
    where len(reasons) > 0
    group by batch_id, rows_landed
    having count(*) > {{ max_invalid_share }} * rows_landed
{% endtest %}

{# A batch has the columns of its feed's previous one. #}
{% test columns_are_steady(model) %}
    with compared as (
        select
            batch_id,
            column_names,
            lag(column_names) over (partition by feed order by batch_number) as names_before
        from {{ model }}
        where rows_landed > 0
    ),

    drift as (
        select
            batch_id,
            list_filter(column_names, lambda name: not list_contains(
                list_transform(names_before, lambda other: lower(other)), lower(name)
            )) as new_columns,
            list_filter(names_before, lambda name: not list_contains(
                list_transform(column_names, lambda other: lower(other)), lower(name)
            )) as vanished_columns
        from compared semi join {{ batches_on_trial() }} using (batch_id)
        where names_before is not null
    )

    select
        *,
        concat_ws(
            '; ',
            'new: ' || nullif(array_to_string(new_columns, ', '), ''),
            'vanished: ' || nullif(array_to_string(vanished_columns, ', '), '')
        ) as problem
    from drift
    where len(new_columns) + len(vanished_columns) > 0
{% endtest %}

{# For a quarantine: no row of a batch on trial lacks only what `reason` says it waits for. #}
{% test nothing_waits(model, reason) %}
    select batch_id, format('{} rows wait in quarantine for an {{ reason | replace('_', ' ') }}', count(*)) as problem
    from {{ model }} semi join {{ batches_on_trial() }} using (batch_id)
    where reasons = ['{{ reason }}']
    group by batch_id
{% endtest %}
