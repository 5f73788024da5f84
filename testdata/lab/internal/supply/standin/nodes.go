package main

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"
)

const serviceAccount = "/var/run/secrets/kubernetes.io/serviceaccount/"

// controlNodes is the part of the cloud controller that a cluster cannot start without: it lifts the taint of
// new nodes. It does so from the emitted pod, with the emitted permissions, through the kubernetes Service.
func controlNodes() error {
	ca, err := os.ReadFile(serviceAccount + "ca.crt")
	roots := x509.NewCertPool()
	if err != nil || !roots.AppendCertsFromPEM(ca) {
		return errors.Join(errors.New("the pod has no CA"), err)
	}
	client := &http.Client{Timeout: 10 * time.Second, Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
	for ; ; time.Sleep(time.Second) {
		if err := initialiseNodes(client); err != nil {
			log.Print(err)
		}
	}
}

func initialiseNodes(client *http.Client) error {
	var nodes struct {
		Items []struct {
			Metadata struct{ Name, ResourceVersion string }
			Spec     struct {
				ProviderID string
				Taints     []object
			}
		}
	}
	if err := call(client, http.MethodGet, "", nil, &nodes); err != nil {
		return err
	}
	for _, node := range nodes.Items {
		taints := slices.DeleteFunc(slices.Clone(node.Spec.Taints), func(taint object) bool { return taint["key"] == "node.cloudprovider.kubernetes.io/uninitialized" })
		if len(taints) == len(node.Spec.Taints) || !strings.HasPrefix(node.Spec.ProviderID, "aws:///") {
			continue
		}
		patch, err := json.Marshal(object{"metadata": object{"resourceVersion": node.Metadata.ResourceVersion}, "spec": object{"taints": taints}})
		if err == nil {
			err = call(client, http.MethodPatch, "/"+node.Metadata.Name, patch, &struct{}{})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func call(client *http.Client, method, path string, body []byte, answer any) error {
	token, err := os.ReadFile(serviceAccount + "token")
	if err != nil {
		return err
	}
	request, err := http.NewRequest(method, "https://"+os.Getenv("KUBERNETES_SERVICE_HOST")+"/api/v1/nodes"+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header = http.Header{"Authorization": {"Bearer " + string(token)}, "Content-Type": {"application/merge-patch+json"}}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		return errors.Join(fmt.Errorf("%s nodes%s: %s", method, path, text), err)
	}
	return json.Unmarshal(text, answer)
}
