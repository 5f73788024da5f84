package objects

import (
	"cmp"
	"regexp"

	"github.com/kac-project/kac/internal/sorted"
	"github.com/kac-project/kac/internal/spec"
	"github.com/kac-project/kac/internal/yamltext"
)

// imageName leaves out the patterns that admission policies write in the same place, such as "*:latest".
var imageName = regexp.MustCompile(`^\w[\w.:/@-]*$`)

// Images returns those of every pod template in the objects, also in a custom resource.
func Images(objects []spec.Document) []string {
	var images []string
	var walk func(field string, value any)
	walk = func(field string, value any) {
		switch value := value.(type) {
		case []any:
			for _, element := range value {
				walk(field, element)
			}
		case spec.Document:
			if image := imageOf(field, value); image != "" && imageName.MatchString(image) {
				images = append(images, image)
			}
			for name, below := range value {
				walk(name, below)
			}
		}
	}
	for _, object := range objects {
		walk("", object)
	}
	return sorted.Set(images)
}

// imageOf is given an element of the list of that name.
func imageOf(list string, element spec.Document) string {
	var image any
	switch list {
	case "containers", "initContainers":
		image = element["image"]
	case "volumes":
		image = spec.ValueAt(element, []string{"image", "reference"})
	}
	fromStack, _ := image.(yamltext.Quoted)
	written, _ := image.(string)
	return cmp.Or(string(fromStack), written)
}
