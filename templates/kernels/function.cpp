{%- for line in comment -%}
// {{ line }}
{% endfor -%}
{%- if let Some(parameter) = template_parameter -%}
template <{{ parameter }}>
{% endif -%}
{{ signature }} {
{%- for line in body %}
{{ line }}
{%- endfor %}
}
