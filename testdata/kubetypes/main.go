//go:build kubetypes

// Command kubetypes holds configs against the Go types that Kubernetes publishes. The judges
// build it once for each supported minor, in a module of its own.
//
//	kubetypes fields         prints each field of the configs that users pass through kac, with its type
//	kubetypes decode FILE... decodes JSON documents strictly
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"reflect"
	"strings"

	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	apiserver "k8s.io/apiserver/pkg/apis/apiserver/v1"
	audit "k8s.io/apiserver/pkg/apis/audit/v1"
	proxy "k8s.io/kube-proxy/config/v1alpha1"
	kubeletv1 "k8s.io/kubelet/config/v1"
	kubelet "k8s.io/kubelet/config/v1beta1"
	kubeadm "k8s.io/kubernetes/cmd/kubeadm/app/apis/kubeadm/v1beta4"
	strict "sigs.k8s.io/json"
)

var kinds = map[string]reflect.Type{
	"ClusterConfiguration":     reflect.TypeFor[kubeadm.ClusterConfiguration](),
	"InitConfiguration":        reflect.TypeFor[kubeadm.InitConfiguration](),
	"KubeletConfiguration":     reflect.TypeFor[kubelet.KubeletConfiguration](),
	"KubeProxyConfiguration":   reflect.TypeFor[proxy.KubeProxyConfiguration](),
	"CredentialProviderConfig": reflect.TypeFor[kubeletv1.CredentialProviderConfig](),
	"EncryptionConfiguration":  reflect.TypeFor[apiserver.EncryptionConfiguration](),
	"Policy":                   reflect.TypeFor[audit.Policy](),
}

func main() {
	if os.Args[1] == "fields" {
		for _, kind := range []string{"KubeletConfiguration", "KubeProxyConfiguration", "Policy"} {
			describe(kind, kinds[kind])
		}
		return
	}
	for _, name := range os.Args[2:] {
		if err := decode(name); err != nil {
			log.Fatalf("%s: %v", name, err)
		}
	}
}

func decode(name string) error {
	text, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	for document := range strings.SplitSeq(string(text), "\n---\n") {
		var header meta.TypeMeta
		if err := json.Unmarshal([]byte(document), &header); err != nil {
			return err
		}
		if kinds[header.Kind] == nil {
			return fmt.Errorf("unknown kind %q", header.Kind)
		}
		faults, err := strict.UnmarshalStrict([]byte(document), reflect.New(kinds[header.Kind]).Interface())
		if err != nil || len(faults) > 0 {
			return fmt.Errorf("%s: %v %v", header.Kind, err, faults)
		}
	}
	return nil
}

// describe writes a map's values and a list's elements as "*".
func describe(path string, t reflect.Type) {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	kind := "any"
	switch {
	case t == reflect.TypeFor[meta.Duration]():
		kind = "duration"
	case reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()), t == reflect.TypeFor[meta.ObjectMeta]():
	case t.Kind() == reflect.Struct:
		kind = "struct"
		describeFields(path, t)
	case t.Kind() == reflect.Map:
		kind = "map"
		describe(path+".*", t.Elem())
	case t.Kind() == reflect.Slice:
		kind = "list"
		describe(path+".*", t.Elem())
	case t.Kind() == reflect.String, t.Kind() == reflect.Bool:
		kind = t.Kind().String()
	case reflect.Zero(t).CanFloat():
		kind = "number"
	case reflect.Zero(t).CanInt(), reflect.Zero(t).CanUint():
		kind = "int"
	}
	fmt.Println(path, kind)
}

func describeFields(path string, t reflect.Type) {
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" && field.Anonymous {
			describeFields(path, field.Type)
		} else if name != "" && name != "-" {
			describe(path+"."+name, field.Type)
		}
	}
}
