package supply

// publishChart makes charts.invalid a Helm repository. Its one chart puts the value "text" into a ConfigMap.
func (m *Mirror) publishChart(p *packer) {
	const chart = "apiVersion: v2, name: greeting, version: 1.0.0"
	m.files["charts.invalid/index.yaml"] = []byte("apiVersion: v1\nentries: {greeting: [{" + chart + ", urls: [greeting-1.0.0.tgz]}]}\n")
	m.files["charts.invalid/greeting-1.0.0.tgz"] = p.tgz(files{
		"greeting/Chart.yaml":              []byte("---\n{" + chart + "}\n"),
		"greeting/templates/greeting.yaml": []byte("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: greeting}\ndata:\n  text: {{ .Values.text }}\n"),
	})
}
