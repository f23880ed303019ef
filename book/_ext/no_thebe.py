"""Leave out the scripts for live code, which the book does not offer and which log an error."""


def drop_thebe(app, pagename, templatename, context, doctree):
    context["script_files"][:] = [
        script
        for script in context["script_files"]
        if "thebe" not in f"{script.filename} {script.attributes.get('body')}"
    ]


def setup(app):
    app.connect("html-page-context", drop_thebe, priority=900)
    return {"parallel_read_safe": True}
