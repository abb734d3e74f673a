# The plugin puts each target's workbench in TIDEGATE_WORK/<target>/.
# Only the target named prod releases into the lake.
tidegate:
  target: dev
  outputs:
    dev: &workbench
      type: duckdb
      path: workbench.duckdb
      threads: 2
      plugins:
        - module: dbt_project.plugin
    prod: *workbench
