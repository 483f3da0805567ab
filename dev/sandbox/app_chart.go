package sandbox

import _ "embed"

var (
	//go:embed chart/values.yaml
	chartValues string
	//go:embed chart/templates/app.yaml
	chartTemplate string
)

// AppChart returns the files of a small Helm chart, for PublishChart or Commit.
//
// It renders a Deployment and a ConfigMap, both named after the release, which
// is the Application's name unless one is set. The ConfigMap has the keys
// chartVersion, message and image. With hook.image set, it adds a PreSync Job,
// <release>-hook. See chart/values.yaml for the values.
func AppChart() map[string]string {
	return map[string]string{
		"Chart.yaml":         "apiVersion: v2\nname: app\nversion: 0.1.0\n",
		"values.yaml":        chartValues,
		"templates/app.yaml": chartTemplate,
	}
}
