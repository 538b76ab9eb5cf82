<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
<generator>reportgen</generator>
<title type="text">{{ title }}</title>
<id>{{ id }}</id>
<updated>{{ updated.isoformat() }}</updated>
<author><name>reportgen</name></author>
<link href="index.html"/>
{% for item in news %}
<entry>
  <id>{{ item.id }}</id>
  <updated>{{ item.when.isoformat() }}</updated>
  <title type="text">{{ item.title }}</title>
  <summary type="text">{{ item.text }}</summary>
  <link href="{{ item.link }}"/>
</entry>
{% endfor %}
</feed>
