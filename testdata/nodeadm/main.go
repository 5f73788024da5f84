// Command nodeadm checks NodeConfig files against nodeadm's own types, and the kubelet
// settings in them against the kubelet's. It is a module of its own to keep both out of kac's.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"

	nodeadm "github.com/awslabs/amazon-eks-ami/nodeadm/api/v1alpha1"
	kubelet "k8s.io/kubelet/config/v1beta1"
	strictjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"
)

// nodeConfig adds instance.environment, which is newer than the pinned module. Its type is from
// awslabs/amazon-eks-ami at 062cf5189ebd, nodeadm/api/v1alpha1/nodeconfig_types.go.
type nodeConfig struct {
	nodeadm.NodeConfig
	Spec struct {
		nodeadm.NodeConfigSpec
		Instance struct {
			nodeadm.InstanceOptions
			Environment map[string]map[string]string `json:"environment"`
		} `json:"instance"`
	} `json:"spec"`
}

func main() {
	for _, file := range os.Args[1:] {
		if err := check(file); err != nil {
			fmt.Fprintf(os.Stderr, "%s: %v\n", file, err)
			os.Exit(1)
		}
	}
}

func check(file string) error {
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	if text, err = yaml.YAMLToJSONStrict(text); err != nil {
		return err
	}
	var config nodeConfig
	if err := decode(text, &config); err != nil {
		return err
	}
	if want := nodeadm.GroupVersion.WithKind("NodeConfig"); config.GroupVersionKind() != want {
		return fmt.Errorf("this is a %s, not a %s", config.GroupVersionKind(), want)
	}
	if text, err = json.Marshal(config.Spec.Kubelet.Config); err != nil {
		return err
	}
	return decode(text, &kubelet.KubeletConfiguration{})
}

// decode minds case, unknown fields and duplicates.
func decode(text []byte, into any) error {
	faults, err := strictjson.UnmarshalStrict(text, into)
	return errors.Join(append(faults, err)...)
}
