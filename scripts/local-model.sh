#!/usr/bin/env bash
# Serves a small real model on loopback, as `ollama:smollm2`, for as long as a command runs.
#
#   scripts/local-model.sh covhound gen examples/triangle.c --method ppo-llm --model ollama:smollm2
#   scripts/local-model.sh true        # only download it
#
# The command gets the server's address in OLLAMA_HOST, and for the tests in COVHOUND_TEST_MODEL.
# MODEL_SIZE is 135M, 360M or 1.7B, and MODEL_THREADS the number of cores that the model may use.
# It needs python3 and one of micromamba, mamba and conda. Exit code 69 means that the model could not be set up.
set -euo pipefail
source "$(dirname "$0")/install.sh"

size=${MODEL_SIZE:-360M}
weights=$cache/SmolLM2-$size

unavailable() {
    echo "cannot set up the local model: $1" >&2
    exit 69
}

if [ $# = 0 ]; then
    echo "usage: $0 COMMAND..." >&2
    exit 2
fi

ollama=$(from_conda_forge 'ollama=0.24.0=cpu*')/bin/ollama ||
    unavailable "Ollama could not be installed. That needs micromamba, mamba or conda"
if [ ! -e "$weights/complete" ]; then
    [ -x "$cache/hub/bin/hf" ] || { python3 -m venv "$cache/hub" && "$cache/hub/bin/pip" -q install huggingface_hub; } ||
        unavailable "the Python package huggingface_hub could not be installed"
    # Asking for several files at once needs a listing of the repository, which not every mirror gives.
    for file in config.json tokenizer.json tokenizer_config.json model.safetensors; do
        timeout 600 "$cache/hub/bin/hf" download "HuggingFaceTB/SmolLM2-$size-Instruct" "$file" \
            --local-dir "$weights" >/dev/null || unavailable "$file of SmolLM2-$size-Instruct could not be downloaded"
    done
    touch "$weights/complete"
fi

port=$(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
export OLLAMA_HOST=127.0.0.1:$port
home=$(mktemp -d)
# Plain attention, and the eight-bit weights below, write about twice as fast on a CPU.
HOME=$home OLLAMA_MODELS=$home/models OLLAMA_NO_CLOUD=1 OLLAMA_FLASH_ATTENTION=0 "$ollama" serve >"$home/log" 2>&1 &
server=$!
trap 'kill "$server" 2>/dev/null; wait "$server" 2>/dev/null || true; rm -rf "$home"' EXIT

for _ in $(seq 100); do
    "$ollama" list >/dev/null 2>&1 && break
    sleep 0.2
done
cat >"$home/Modelfile" <<END
FROM $weights
TEMPLATE """{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
PARAMETER stop <|im_end|>
${MODEL_THREADS:+PARAMETER num_thread $MODEL_THREADS}
END
"$ollama" create smollm2 -q q8_0 -f "$home/Modelfile" >>"$home/log" 2>&1 ||
    unavailable "Ollama did not take the model: $(tail -n 3 "$home/log")"

COVHOUND_TEST_MODEL=http://$OLLAMA_HOST "$@"
