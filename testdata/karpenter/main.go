// Command karpenter checks a stream of NodePools and EC2NodeClasses against the types of Karpenter and its AWS provider.
// It is a module of its own to keep them out of kac's, and imports only their API packages.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	provider "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	strictjson "sigs.k8s.io/json"
	karpenter "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/yaml"
)

func main() {
	stream, err := io.ReadAll(os.Stdin)
	for document := range strings.SplitSeq(string(stream), "\n---\n") {
		err = errors.Join(err, check([]byte(document+"\n")))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// check prints the kind of a sound object.
func check(document []byte) error {
	text, err := yaml.YAMLToJSONStrict(document)
	if err != nil {
		return err
	}
	var kind metav1.TypeMeta
	if err := yaml.Unmarshal(text, &kind); err != nil {
		return err
	}
	switch kind {
	case metav1.TypeMeta{APIVersion: "karpenter.sh/v1", Kind: "NodePool"}:
		var pool karpenter.NodePool
		if err = decode(text, &pool); err == nil {
			err = pool.RuntimeValidate(context.Background())
		}
	case metav1.TypeMeta{APIVersion: "karpenter.k8s.aws/v1", Kind: "EC2NodeClass"}:
		err = decode(text, &provider.EC2NodeClass{})
	default:
		err = fmt.Errorf("this is none of Karpenter's kinds: %v", kind)
	}
	if err == nil {
		fmt.Println(kind.Kind)
	}
	return err
}

// decode minds case, unknown fields and duplicates.
func decode(text []byte, into any) error {
	faults, err := strictjson.UnmarshalStrict(text, into)
	return errors.Join(append(faults, err)...)
}
