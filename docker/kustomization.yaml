# kubectl apply -k docker. It needs the secrets tumble-token and tumble-tls; see docs/fleet.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: tumble
resources: [kubernetes/nodes.yaml, kubernetes/haproxy.yaml]
configMapGenerator:
  - name: haproxy
    files: [haproxy.cfg]
  - name: fleet
    literals: [host=tumble.example.com] # the name that leads to the Service "haproxy"
images:
  - name: tumble
    newName: tumble # where you have pushed it
