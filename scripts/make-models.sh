#!/usr/bin/env bash
# Makes the shipped models in FOLDER, from the weights of release 0.1.0. Run again, it goes on where it was stopped.
#
#   ./dev exec scripts/make-models.sh CORPUS FOLDER [OPTIONS OF sedlab train]
set -euo pipefail
[ $# -ge 2 ] || exec sed -n '2,4s/^# \?//p' "$0"
corpus=$1
mkdir -p "$2/runs"
folder=$(realpath "$2")
runs=$folder/runs
shift 2
options=("$@")

# train RECIPE OUTPUT [KEY=VALUE...]
train() {
  local recipe=$1 output=$2
  shift 2
  [ -e "$output/model.toml" ] || sedlab train "$recipe" --data "$corpus" --output "$output" "${@/#/--set=}" "${options[@]}"
}

# scenes NAME SEED CLASS...: 900 scenes of the groups and sources that training does not hear.
scenes() {
  local output=$runs/$1 seed=$2
  shift 2
  [ -e "$output" ] || sedlab mix --recipe default --data "$corpus" --output "$output" --set mix.variety=0.3 \
    --seed "$seed" --strong 0 --held-out 900 "${@/#/--class=}"
}

# finish MODEL NEGATIVES OPTION...: fits the classes, and then stores the negatives. Three keep their recipe's
# settings: fitted ones miss the faintest voices and carbon monoxide alarms, and hear footsteps in backgrounds.
finish() {
  local model=$folder/$1 negatives set
  read -ra negatives <<<"$2"
  shift 2
  [ ! -e "$model/negatives.safetensors" ] || return 0
  for set in "$runs"/{ten,alerts,rest}/dcase_synth; do
    grep -vE '(Speech|Smoke_alarm|Footsteps)$' "$set"/metadata/validation/*/soundscapes.tsv >"$runs/truth.tsv"
    sedlab tune --model "$model" --only medians --only thresholds --truth "$runs/truth.tsv" \
      --durations "$set"/metadata/validation/*/durations.tsv --audio "$set"/audio/validation/*/soundscapes \
      "${false_alarms[@]}" "$@"
  done
  sedlab negatives --model "$model" --data "$corpus" "${negatives[@]}"
}

[ -e "$runs/models" ] || git -C "$(dirname "$0")/.." archive 7f31d1a models | tar -x -C "$runs"
start=training.start_from_model
train narrow "$runs/narrow-1" "$start=$runs/models/default" seed=0 training.epoch_steps=1600 mix.variety=1 \
  mix.classes.Speech.faintest=-200
train narrow "$runs/narrow-2" "$start=$runs/narrow-1"
narrow=members.narrow.from_model=$runs/narrow-2
train default "$runs/wide-1" "$narrow" "$start=$runs/models/default"
train default "$runs/wide-2" "$narrow" "$start=$runs/wide-1" seed=1
train default "$folder/default" "$narrow" "$start=$runs/wide-2" seed=2 training.epochs=18
train small "$runs/tiny-1" "$start=$runs/models/small"
train small "$folder/small" "$start=$runs/tiny-1" seed=1
trunks=(members.{wide,narrow}.from_model="$folder/default")
train precise "$folder/precise" "${trunks[@]}" "members.yamnet-head.start_from_model=$runs/models/precise"
train tag "$folder/tag" "${trunks[@]}" "members.yamnet-head.from_model=$folder/precise"

scenes ten 1 Alarm_bell_ringing Blender Cat Dishes Dog Electric_shaver_toothbrush Frying Running_water Speech Vacuum_cleaner
scenes alerts 2 Baby_cry Doorbell Glass_breaking Gunshot Knock Scream Smoke_alarm
scenes rest 3 Bird Car_horn Cough Footsteps Laughter Music Siren Snoring

false_alarms=(--most-false-alarms={3,Alarm_bell_ringing=10,Cat=8,Dog=6,Dishes=6,Glass_breaking=4}
  --most-false-alarms={Baby_cry,Doorbell,Knock,Scream,Bird,Car_horn,Cough,Laughter,Music,Siren,Snoring}=2)
quick=(--longest-median=0.2 --longest-median={Cat,Dog}=0.12
  --longest-median={Blender,Frying,Running_water,Vacuum_cleaner,Music,Siren,Baby_cry}=1.3)
finish default '--member wide --megabytes 2.5' --live "${quick[@]}"
finish small '--megabytes 0.8' --live "${quick[@]}" --most-false-alarms=Glass_breaking=2
finish precise '--member wide --member yamnet --megabytes 3' "${quick[@]}" \
  --most-false-alarms={Bird,Car_horn,Cough,Laughter,Music,Siren,Snoring}=4
finish tag '--member wide --megabytes 2.5' --objective psds2 --longest-median 1.3
