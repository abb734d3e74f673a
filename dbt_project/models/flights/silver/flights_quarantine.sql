{{ replaces(['batch_number', 'row_number']) }}

-- BTS's files rarely have an invalid row, so only batches with rows left over are judged again.
{% set unfinished %}
    select batch_number
    from (
        select batch_number, rows_landed as left_over from {{ pinned_batches('flights') }}
        union all
        select batch_number, -1 from {{ part_of(ref('flights'), 'added') }}
        union all
        select batch_number, -1 from {{ ref('int_flights__superseded') }}
    )
    group by batch_number
    having sum(left_over) > 0
{% endset %}

{{ quarantined_rows('stg_flights__flights', only=is_among('batch_number', unfinished)) }}
