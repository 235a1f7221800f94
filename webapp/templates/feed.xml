<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
<title>Patchtrail: {{ query or "everything" }}</title>
{% if notes %}<subtitle>{{ notes|join(" ") }}</subtitle>{% endif %}
<id>{{ feed_id }}</id>
<updated>{{ updated }}</updated>
<link rel="self" href="{{ origin }}{{ links.to('feed.atom', q=query) }}"/>
<link rel="alternate" type="text/html" href="{{ origin }}{{ links.search(query) }}"/>
{% for result in results %}
<entry>
  <id>{{ entry_id(result) }}</id>
  <title>{{ result.subject }}</title>
  <updated>{{ result.date or updated }}</updated>
  <author><name>{{ result.author or "unknown" }}</name></author>
  <link href="{{ origin }}{{ links.result(result.kind, result) }}"/>
  <content type="html">{% filter forceescape %}
    {% for line in result.lines %}<p>{{ line.text }}</p>{% endfor %}
    {% for file in result.files %}
    <p><b>{{ file.path }}</b>{% if file.status %} (file {{ file.status }}){% endif %}{% if file.change %}: match {{ file.change }}{% endif %}</p>
    {% if file.lines %}<pre>{% for line in file.lines %}{{ "+" if line.side == "added" else "-" }}{{ line.text ~ "\n" }}{% endfor %}</pre>{% endif %}
    {% endfor %}
    {% if result.matched_files > result.files|length %}<p>{{ result.matched_files|counted("file") }} match.</p>{% endif %}
    {% for mail in result.mails or () %}<p><b>{{ mail.author or "Someone" }}</b> {{ mail.action or "wrote" }}{% for line in mail.lines %}<br>{{ line.text }}{% endfor %}</p>{% endfor %}
  {% endfilter %}</content>
</entry>
{% endfor %}
</feed>
