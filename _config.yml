title: transduct
author: the transduct contributors
copyright: "2027"
only_build_toc_files: true
exclude_patterns: [_build, .*, reference, parity_tests, benchmarks, data, "**/.ipynb_checkpoints"]

execute:
  execute_notebooks: force  # the cache would miss changes in the package
  stderr_output: error
  timeout: 600

parse:
  myst_enable_extensions: [amsmath, colon_fence, deflist, dollarmath]

html:
  home_page_in_navbar: true

launch_buttons:
  binderhub_url: ""

sphinx:
  recursive_update: true
  extra_extensions: [sphinx-mathjax-offline, sphinx.ext.autodoc, sphinx.ext.viewcode]
  local_extensions:
    api_pages: book/_ext
    folding: book/_ext
    links: book/_ext
    no_thebe: book/_ext
    notebook_downloads: book/_ext
  config:
    autodoc_typehints: none
    toc_object_entries_show_parents: hide
    html_context: {default_mode: auto}
    html_static_path: [book/_static]
    html_css_files: [book.css]
    html_js_files: [book.js, ledger.js]
    html_theme_options:
      navbar_persistent: []
    myst_heading_anchors: 3
    nb_code_prompt_show: Show the code
    nb_code_prompt_hide: Hide the code
    nb_execution_show_tb: true
    nb_merge_streams: true
    nb_render_markdown_format: myst
    nitpick_ignore_regex: [["py:.*", ".*"]]
