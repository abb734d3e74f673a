{#
    A table that is released: Parquet files, and in the workbench a view of them.

    A model that calls `replaces` is merged into the last release: its rows are added, and the
    released rows that they replace are left out. Any other model is written whole. Released files
    are only ever read, so building a model twice does no more than building it once.
#}
{% materialization published, default %}
    {% set relation = this.incorporate(type='view') %}
    {% set folder = lake('open_table', node=model.unique_id) %}
    {{ run_hooks(pre_hooks, inside_transaction=false) }}
    {{ run_hooks(pre_hooks, inside_transaction=true) }}
    {% if config.get('contract').enforced %}
        {{ get_assert_columns_equivalent(sql) }}
    {% endif %}

    {% set columns = {} %}
    {% for row in fetch('describe (\n' ~ sql ~ '\n)') %}
        {% do columns.update({row[0]: row[1]}) %}
    {% endfor %}
    {% set written = write_files(sql, folder) %}
    {% set merged = is_merging() and config.get('unique_key') is not none %}
    {% set merge = merge_with_release(written, folder) if merged else {'written': [], 'dropped': []} %}
    {% set view = lake(
        'close_table', node=model.unique_id, columns=columns, partition_by=config.get('partition_by'),
        written=written + merge.written, merged=merged, dropped=merge.dropped
    ) %}

    {% call statement('main') %}
        create or replace view {{ relation }} as {{ view }}
    {% endcall %}
    {{ run_hooks(post_hooks, inside_transaction=true) }}
    {{ adapter.commit() }}
    {{ run_hooks(post_hooks, inside_transaction=false) }}
    {{ return({'relations': [relation]}) }}
{% endmaterialization %}

{# Returns [path, partition, rows, bytes] for each file that it wrote. #}
{% macro write_files(query, folder) %}
    {% set partition_by = config.get('partition_by') %}
    {% set copy %}
        copy (
            {{ query }}
        ) to {{ sql_text(folder) }} (
            format parquet, return_stats, append, filename_pattern '{uuid}', dictionary_size_limit 10000, write_bloom_filter false,
            {% if partition_by -%}
                partition_by ({{ partition_by }}), write_partition_columns
            {%- else -%}
                file_size_bytes '64MB', write_empty_file false
            {%- endif %}
        )
    {% endset %}
    {% set files = [] %}
    {% for row in fetch(copy) %}
        {% do files.append([row[0], row[5][partition_by] if partition_by else none, row[1], row[2]]) %}
    {% endfor %}
    {{ return(files) }}
{% endmacro %}

{#
    Rewrites the released files that hold a replaced row, without those rows. Small files in a
    partition that changed are taken along. Returns the files written and the paths they replace.
#}
{% macro merge_with_release(written, folder) %}
    {% set key, partition_by = config.get('unique_key'), config.get('partition_by') %}
    {% set listed_in = config.get('meta').listed_in %}
    {% set partitions = none %}
    {% if listed_in and partition_by %}
        {% set partitions = distinct_values(ref(listed_in), partition_by) %}
    {% endif %}
    {% set files = lake('plan_merge', node=model.unique_id, written=written, partitions=partitions) %}
    {% if not files.old or not (listed_in or files.new) %}
        {{ return({'written': [], 'dropped': []}) }}
    {% endif %}
    {% set replaced = ref(listed_in) if listed_in else read_files(files.new) %}
    {% set replaces_partitions = partitions is not none and key == [partition_by] %}
    {% set using = replaced ~ ' as replaced using (' ~ key | join(', ') ~ ')' %}

    {% set stale = [] %}
    {% if replaces_partitions %}
        {% do stale.extend(files.old) %}
    {% else %}
        {% for row in fetch('select distinct old.file_index from ' ~ read_files(files.old) ~ ' as old semi join ' ~ using) %}
            {% do stale.append(files.old[row[0]]) %}
        {% endfor %}
    {% endif %}

    {% set changed = (stale + files.new) | map(attribute='partition') | list %}
    {% set small = files.old | selectattr('is_small') | selectattr('partition', 'in', changed) | reject('in', stale) | list %}
    {% set old = [] if replaces_partitions else stale + small %}
    {% set rewritten = old | map(attribute='partition') | list %}
    {% set new = files.new | selectattr('is_small') | selectattr('partition', 'in', rewritten) | list %}
    {% set remaining %}
        select old.* from {{ read_files(old) }} as old anti join {{ using }}
        {% if new %} union all select * from {{ read_files(new) }} {% endif %}
    {% endset %}
    {{ return({
        'written': write_files(remaining, folder) if old else [],
        'dropped': (stale + small + new) | map(attribute='path') | list,
    }) }}
{% endmacro %}

{% macro read_files(files) %}
    {{ return('read_parquet([' ~ files | map(attribute='literal') | join(', ') ~ '], hive_partitioning = false)') }}
{% endmacro %}

{% macro distinct_values(relation, column) %}
    {{ return(fetch('select distinct ' ~ column ~ '::varchar from ' ~ relation) | map('first') | list) }}
{% endmacro %}
