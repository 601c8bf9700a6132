PYTHON ?= python$(file < .python-version)
OLD_PYTHON ?= python3.11# for the peers that have no build for a newer one
BIN = .venv/bin
BENCH = PYTHONDONTWRITEBYTECODE= OPENBLAS_NUM_THREADS=1 $(BIN)/python -m tests.benchmarks
SUDO = $(if $(filter 0,$(shell id -u)),,sudo)
TEST_PACKAGES = mosquitto mosquitto-clients gcc pkg-config libsystemd-dev openssl alsa-utils chromium chromium-driver shellcheck

.PHONY: demo test lint test-tools docs bench bench-bodies bench-page bench-leading bench-otp bench-people bench-sound hand-head speech-head bench-soda bench-peers bench-gng kills soak test-oldest test-systemd test-kernel

demo: .venv/installed
	$(BIN)/otp demo

test: test-tools node_modules .venv/conda
	$(BIN)/otp models fetch
	PYTHONDONTWRITEBYTECODE= OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n 3 --dist worksteal

lint: test-tools node_modules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	shellcheck --severity=warning install.sh .ci/run units/*.sh tests/machines/*.sh
	npm run --silent lint

docs: .venv/installed
	$(BIN)/python -m tests.rig.reference

bench: test-tools
	$(BENCH).service
	$(BENCH).features

bench-bodies: test-tools
	$(BENCH).bodies

bench-page: test-tools
	$(BENCH).page

bench-leading: test-tools
	$(BENCH).leading $(ROWS)

bench-otp: test-tools
	$(BENCH).recognition $(SETS)
	$(BENCH).teaching

bench-people: test-tools .venv/mediapipe/installed
	$(BIN)/otp models fetch
	$(BENCH).people $(ROWS) $(SETS)

bench-sound: test-tools .venv/sound/installed
	$(BIN)/otp models fetch
	$(BENCH).sound $(ROWS) $(SETS)

hand-head: test-tools
	$(BIN)/otp models fetch
	$(BENCH).hand_head

speech-head: test-tools .venv/sound/installed
	$(BIN)/otp models fetch
	$(BENCH).speech_head $(ESC10)

bench-soda: test-tools
	$(BENCH).soda $(ROWS)
	$(BENCH).second_task
	$(BENCH).levelling
	$(BENCH).pioneer

bench-peers: test-tools
	$(BIN)/pip install -q stable-baselines3
	$(BENCH).deep_rl

bench-gng: .venv/installed
	$(OLD_PYTHON) -m venv .venv/mdp
	.venv/mdp/bin/pip install -q 'numpy<1.24' mdp setuptools
	$(BENCH).gng .venv/mdp/bin/python

kills: test-tools
	OTP_TEST_KILLS=1000 $(BIN)/pytest tests/system/test_kills.py

test-oldest: test-tools node_modules .venv/conda
	$(BIN)/pip install -q uv
	$(BIN)/uv venv -q --clear --seed -p $(PYTHON) .venv/oldest
	$(BIN)/uv pip compile -q pyproject.toml --extra gym --extra robot --resolution lowest-direct -o .venv/oldest/pins >/dev/null
	$(BIN)/uv pip install -q -p .venv/oldest -r .venv/oldest/pins gpiozero hypothesis jinja2 psutil pytest-xdist selenium websocket-client
	OPENBLAS_NUM_THREADS=1 .venv/oldest/bin/pytest -n 3 --dist worksteal

test-systemd: test-tools
	tests/machines/systemd.sh

test-kernel: test-tools
	tests/machines/kernel.sh

soak: test-tools
	$(BENCH).soak

test-tools: .venv/test-installed

node_modules: package.json | test-tools
	npm install --engine-strict --loglevel=error --no-package-lock --no-audit --no-fund
	touch $@

# Without it, the test of the example firmware looks on PATH, or else skips.
.venv/conda: | test-tools
	! command -v micromamba >/dev/null || micromamba create -q -y -p $@ -c conda-forge micropython

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e .
	touch $@

# MediaPipe needs an old NumPy, and lists JAX among its needs though its solutions do not use it.
.venv/mediapipe/installed:
	$(OLD_PYTHON) -m venv .venv/mediapipe
	.venv/mediapipe/bin/pip install -q 'numpy<2' 'protobuf<5' 'opencv-python-headless<4.11' absl-py attrs flatbuffers matplotlib
	.venv/mediapipe/bin/pip install -q --no-deps mediapipe==0.10.18
	touch $@

# EfficientWord-Net lists PyAudio, which only its microphone needs.
.venv/sound/installed:
	$(PYTHON) -m venv .venv/sound
	.venv/sound/bin/pip install -q numpy scipy onnxruntime piper-tts requests
	.venv/sound/bin/pip install -q --no-deps EfficientWord-Net==1.0.5
	touch $@

.venv/test-installed: pyproject.toml | $(BIN)/pip
	dpkg -s $(TEST_PACKAGES) >/dev/null 2>&1 || { $(SUDO) apt-get update -qq && \
		$(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq $(TEST_PACKAGES) >/dev/null; }
	$(BIN)/pip install -q -e '.[test]'
	touch $@ .venv/installed
