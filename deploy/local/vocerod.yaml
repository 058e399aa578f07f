# The config of `make local`, which sets these variables.
listen: 127.0.0.1:${LOCAL_PORT}
data_dir: ${LOCAL_HOME}/data

prompt: >-
  You are a voice assistant. Use your tools for whatever they can look up or do,
  and never guess at it. Answer in a sentence or two that can be read aloud.

models:
  default:
    base_url: ${LOCAL_MODEL_URL}
    api_key: ${LOCAL_MODEL_KEY}
    model: local

speech:
  url: ${LOCAL_SPEECH_URL}
  api_key: ${LOCAL_MODEL_KEY}
  session:
    # Unless told, the pipeline takes audio for 16 kHz, and Realtime clients for 24.
    audio:
      input: {format: {type: audio/pcm, rate: 24000}}
      output: {format: {type: audio/pcm, rate: 24000}}

auth:
  api_keys: [{key: "${LOCAL_KEY}", id: local, roles: [admin]}]

mcp_servers:
  time:
    command: ["${LOCAL_HOME}/env/bin/mcp-server-time"]
mcp_servers_file: ${LOCAL_SERVERS}

limits:
  max_history_tokens: ${LOCAL_HISTORY_TOKENS}
  turn_timeout_s: 300 # a CPU reads a long list of tools slowly, the first time
  drain_timeout_s: 2
