"""Checks the files in docker/ with the programs that read them, all on loopback. It starts no container.

`./dev test --deployment` puts those programs on PATH.
"""

import json
import os
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

DOCKER = Path(__file__).resolve().parents[2] / "docker"
PATIENCE = 300
TOKEN = "a token that lasts for one check"

# Agones's own definition is not at hand, so a Fleet is taken as it comes, and only its pod is checked.
FLEET_DEFINITION = """
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: fleets.agones.dev}
spec:
  group: agones.dev
  scope: Namespaced
  names: {kind: Fleet, plural: fleets}
  versions:
    - name: v1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
"""


def run(folder: Path, *command: str | Path, text: str = "", **settings: str) -> str:
    """With none of the user's own configuration."""
    settings |= {"PATH": os.environ["PATH"], "HOME": str(folder)}
    done = subprocess.run(command, cwd=folder, env=settings, input=text, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(f"{command[0]}: {done.stdout}{done.stderr}")
    return done.stdout


def check_compose(folder: Path) -> None:
    command = ("docker-compose", "-f", DOCKER / "compose.yaml", "--profile=spare", "config", "--format=json")
    settings = {"TUMBLE_TOKEN": TOKEN, "FLEET_PEM": str(folder / "tls.crt"), "DOCKER_HOST": f"unix://{folder}/none"}
    services = json.loads(run(folder, *command, text="", **settings))["services"]
    for name in services.keys() - {"haproxy"}:
        assert services[name]["environment"]["TUMBLE_PUBLIC_URL"].endswith(f"/nodes/{name}")
        assert f"backend node-{name}\n" in (DOCKER / "haproxy.cfg").read_text()
    print("docker-compose accepts", *services)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def start_api_server(folder: Path, stack: ExitStack) -> None:
    """Leaves its address and a token in `folder`/kubeconfig."""
    store, peer, port = f"http://127.0.0.1:{free_port()}", f"http://127.0.0.1:{free_port()}", free_port()
    (folder / "tokens").write_text("secret,admin,admin,system:masters\n")
    etcd = f"""etcd --listen-client-urls={store} --advertise-client-urls={store} --listen-peer-urls={peer}
        --initial-advertise-peer-urls={peer} --initial-cluster=default={peer}"""
    api = f"""kube-apiserver --etcd-servers={store} --bind-address=127.0.0.1 --advertise-address=127.0.0.1
        --secure-port={port} --endpoint-reconciler-type=none --service-cluster-ip-range=10.0.0.0/24
        --tls-cert-file=tls.crt --tls-private-key-file=tls.key --token-auth-file=tokens --service-account-issuer=check
        --service-account-key-file=tls.key --service-account-signing-key-file=tls.key"""
    log = stack.enter_context((folder / "log").open("w"))
    servers = []
    for command in (etcd, api):
        servers.append(
            stack.enter_context(
                subprocess.Popen(command.split(), cwd=folder, env={"PATH": os.environ["PATH"]}, stdout=log, stderr=log)
            )
        )
        stack.callback(servers[-1].kill)
    cluster = {"server": f"https://127.0.0.1:{port}", "certificate-authority": "tls.crt"}
    configuration = {
        "clusters": [{"name": "check", "cluster": cluster}],
        "users": [{"name": "check", "user": {"token": "secret"}}],
        "contexts": [{"name": "check", "context": {"cluster": "check", "user": "check", "namespace": "tumble"}}],
        "current-context": "check",
    }
    (folder / "kubeconfig").write_text(json.dumps(configuration))
    deadline = time.monotonic() + PATIENCE
    while not succeeds(folder, "get", "--raw=/readyz"):
        if time.monotonic() > deadline or any(server.poll() is not None for server in servers):
            raise RuntimeError(f"the API server did not start:\n{(folder / 'log').read_text()[-3000:]}")
        time.sleep(1)


def kubectl(folder: Path, *words: str | Path, text: str = "") -> str:
    return run(folder, "kubectl", "--kubeconfig=kubeconfig", "--warnings-as-errors", *words, text=text)


def succeeds(folder: Path, *words: str, text: str = "") -> bool:
    try:
        kubectl(folder, *words, text=text)
    except RuntimeError:
        return False
    return True


def check_kubernetes(folder: Path) -> None:
    kubectl(folder, "create", "namespace", "tumble")
    kubectl(folder, "label", "namespace", "tumble", "pod-security.kubernetes.io/warn=restricted")
    print(kubectl(folder, "apply", "--validate=strict", "-k", DOCKER), end="")
    misspelt = (DOCKER / "kubernetes" / "nodes.yaml").read_text().replace("enableServiceLinks", "enableServiceLink")
    assert not succeeds(folder, "apply", "--validate=strict", "-f-", text=misspelt), "a misspelt field was taken"

    kubectl(folder, "label", "namespace", "tumble", "pod-security.kubernetes.io/warn-")
    kubectl(folder, "create", "-f-", text=FLEET_DEFINITION)
    kubectl(folder, "wait", "--for=condition=established", "crd/fleets.agones.dev")
    fleet = json.loads(kubectl(folder, "create", "-f", DOCKER / "agones" / "fleet.yaml", "-o=json"))
    pod = {"apiVersion": "v1", "kind": "PodTemplate", "metadata": {"name": "agones"}}
    text = json.dumps(pod | {"template": fleet["spec"]["template"]["spec"]["template"]})
    print(kubectl(folder, "create", "--validate=strict", "-f-", text=text), end="")


def main() -> None:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=check -addext subjectAltName=IP:127.0.0.1"
        run(folder, "openssl", *request.split(), "-keyout", "tls.key", "-out", "tls.crt")
        print(run(folder, "haproxy", "-c", "-f", DOCKER / "haproxy.cfg", FLEET_CERTIFICATE="tls.crt"), end="")
        check_compose(folder)
        start_api_server(folder, stack)
        check_kubernetes(folder)


if __name__ == "__main__":
    main()
