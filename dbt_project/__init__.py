"""The dbt project, and the plugin through which its macros reach the lake."""
