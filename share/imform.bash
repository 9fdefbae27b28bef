# Generated from the parameter tables by `./dev reference`; do not edit.

# The words of commands that can follow a word.
_imform_commands() {
  case "$1" in
  '') echo 'raw sar compare info devices simulate bench' ;;
  'simulate') echo 'raw sar' ;;
  'bench') echo 'raw sar' ;;
  *) return 1 ;;
  esac
}

# A command's options.
_imform_options() {
  case "$1" in
  'raw') echo '--help -o --output --preset --format --quality --recursive --overwrite --exposure --shadows --recover --contrast --saturation --wb --tint --crop --resize --cfa --black --white --size --packing --stride --offset --guess-camera --decoder --decode-timeout --hot-pixels --highlights --dark-frame --flat-field --green-split --fringes --demosaic --denoise --framing --no-enlarge --gain-table --wb-area --color --matrix --xyz-to-camera --tone --curve --lut --sharpen --sharpen-radius --sharpen-threshold --filter --depth --compress --metadata --lens-corrections --lens --distortion --distortion-focal --neutral --orientation --save-stage --frames --name --device --threads --isa --no-fuse --explain --memory --gpu-memory --verify --report --quiet --save-preset' ;;
  'sar') echo '--help -o --output --channel --pulses --troposphere --supplied-correction --positions --columns --antennas --rx-positions --position-frame --position-unit --pulse-times --time-offset --origin --scan-x --scan-y --scan-z --serpentine --freq --fmcw --chirp --replica --traces --band --first-range --range-step --carrier --max-range --wave-speed --permittivity --sign --ref-range --range-offset --transpose --sample-type --sample-order --samples --skip --background --calibration --weights --interference --accuracy --method --arithmetic --autofocus --autofocus-model --autofocus-rounds --save-correction --correction --looks --dynamic-range --white-db --color-map --scale --range-gain --depth-down --axes --complex --x --y --z --pixel --look --voxels --dem --dem-offset --window --kaiser-beta --taper-pulses --beam --squint --point-target --device --threads --isa --no-fuse --explain --memory --gpu-memory --verify --overwrite --report --quiet --preset --save-preset' ;;
  'compare') echo '--help --recursive --metrics --max-abs --min-psnr --max-error-db --json --diff --device --threads --isa --overwrite --report --quiet' ;;
  'info') echo '--help --cfa --black --white --size --packing --stride --offset --guess-camera --decoder --decode-timeout --channel --pulses --troposphere --supplied-correction --positions --columns --antennas --rx-positions --position-frame --position-unit --pulse-times --time-offset --origin --scan-x --scan-y --scan-z --serpentine --freq --fmcw --chirp --replica --traces --band --first-range --range-step --carrier --max-range --wave-speed --permittivity --sign --ref-range --range-offset --transpose --sample-type --sample-order --samples --skip --background --calibration --weights --x --y --z --pixel --look --voxels --dem --dem-offset --window --kaiser-beta --taper-pulses --beam --squint --json --threads --isa' ;;
  'devices') echo '--help' ;;
  'simulate raw') echo '--help -o --output --size --cfa --noise --seed --storage --threads --isa --overwrite' ;;
  'simulate sar') echo '--help -o --output --scene --target --range --frequency --resolution --pulses --samples --threads --isa --overwrite' ;;
  'bench raw') echo '--help --cfa --black --white --size --packing --stride --offset --guess-camera --decoder --decode-timeout --hot-pixels --highlights --dark-frame --flat-field --green-split --fringes --demosaic --denoise --framing --crop --resize --no-enlarge --gain-table --wb-area --exposure --wb --tint --color --matrix --xyz-to-camera --shadows --recover --tone --contrast --saturation --curve --lut --sharpen --sharpen-radius --sharpen-threshold --filter --format --depth --compress --quality --metadata --lens-corrections --lens --distortion --distortion-focal --neutral --orientation --save-stage --recursive --frames --name --device --threads --isa --no-fuse --explain --memory --gpu-memory --verify --overwrite --report --quiet --preset --save-preset' ;;
  'bench sar') echo '--help --channel --pulses --troposphere --supplied-correction --positions --columns --antennas --rx-positions --position-frame --position-unit --pulse-times --time-offset --origin --scan-x --scan-y --scan-z --serpentine --freq --fmcw --chirp --replica --traces --band --first-range --range-step --carrier --max-range --wave-speed --permittivity --sign --ref-range --range-offset --transpose --sample-type --sample-order --samples --skip --background --calibration --weights --interference --accuracy --method --arithmetic --autofocus --autofocus-model --autofocus-rounds --save-correction --correction --looks --dynamic-range --white-db --color-map --scale --range-gain --depth-down --axes --complex --x --y --z --pixel --look --voxels --dem --dem-offset --window --kaiser-beta --taper-pulses --beam --squint --point-target --device --threads --isa --no-fuse --explain --memory --gpu-memory --verify --overwrite --report --quiet --preset --save-preset' ;;
  'bench') echo '--help --case --list --repeats --quick --json --device --threads --isa' ;;
  *) return 1 ;;
  esac
}

# An option's keywords, then PATH if it takes one.
_imform_values() {
  case "$1 $2" in
  'raw --preset') echo 'PATH' ;;
  'raw --format') echo 'png tiff jpeg rgb' ;;
  'raw --quality') echo '' ;;
  'raw --exposure') echo 'auto' ;;
  'raw --shadows') echo '' ;;
  'raw --recover') echo '' ;;
  'raw --contrast') echo '' ;;
  'raw --saturation') echo '' ;;
  'raw --wb') echo 'camera auto none' ;;
  'raw --tint') echo '' ;;
  'raw --crop') echo '' ;;
  'raw --resize') echo '' ;;
  'raw --cfa') echo '' ;;
  'raw --black') echo '' ;;
  'raw --white') echo '' ;;
  'raw --size') echo '' ;;
  'raw --packing') echo 'u8 u16le u16be mipi10 mipi12 mipi14 pisp1' ;;
  'raw --stride') echo '' ;;
  'raw --offset') echo '' ;;
  'raw --decoder') echo 'auto libraw own' ;;
  'raw --decode-timeout') echo '' ;;
  'raw --hot-pixels') echo 'repair keep' ;;
  'raw --highlights') echo 'reconstruct clip' ;;
  'raw --dark-frame') echo 'PATH' ;;
  'raw --flat-field') echo 'PATH' ;;
  'raw --green-split') echo '' ;;
  'raw --fringes') echo 'auto keep' ;;
  'raw --demosaic') echo 'fast balanced best learned bilinear half' ;;
  'raw --denoise') echo '' ;;
  'raw --framing') echo 'file whole' ;;
  'raw --gain-table') echo 'file none' ;;
  'raw --wb-area') echo '' ;;
  'raw --color') echo 'srgb p3 adobe rec2020 prophoto camera' ;;
  'raw --matrix') echo '' ;;
  'raw --xyz-to-camera') echo '' ;;
  'raw --tone') echo 'standard plain linear' ;;
  'raw --curve') echo 'PATH' ;;
  'raw --lut') echo 'PATH' ;;
  'raw --sharpen') echo '' ;;
  'raw --sharpen-radius') echo '' ;;
  'raw --sharpen-threshold') echo '' ;;
  'raw --filter') echo 'PATH' ;;
  'raw --depth') echo '8 16 32' ;;
  'raw --compress') echo 'none fast small' ;;
  'raw --metadata') echo 'all no-location none' ;;
  'raw --lens-corrections') echo 'file none database auto' ;;
  'raw --lens') echo '' ;;
  'raw --distortion') echo '' ;;
  'raw --distortion-focal') echo '' ;;
  'raw --orientation') echo 'upright sensor' ;;
  'raw --save-stage') echo 'all' ;;
  'raw --frames') echo 'all' ;;
  'raw --name') echo '' ;;
  'raw --device') echo 'auto cpu gpu' ;;
  'raw --threads') echo '' ;;
  'raw --isa') echo 'baseline avx2 avx512' ;;
  'raw --memory') echo '' ;;
  'raw --gpu-memory') echo '' ;;
  'raw --report') echo 'PATH' ;;
  'raw --save-preset') echo 'PATH' ;;
  'raw --output') echo 'PATH' ;;
  'sar --channel') echo '' ;;
  'sar --pulses') echo '' ;;
  'sar --troposphere') echo 'auto none file standard' ;;
  'sar --positions') echo 'PATH' ;;
  'sar --columns') echo '' ;;
  'sar --antennas') echo 'PATH' ;;
  'sar --rx-positions') echo 'PATH' ;;
  'sar --position-frame') echo 'auto local ecef' ;;
  'sar --position-unit') echo 'm cm mm' ;;
  'sar --pulse-times') echo 'PATH' ;;
  'sar --time-offset') echo '' ;;
  'sar --origin') echo '' ;;
  'sar --scan-x') echo '' ;;
  'sar --scan-y') echo '' ;;
  'sar --scan-z') echo '' ;;
  'sar --freq') echo 'PATH' ;;
  'sar --fmcw') echo '' ;;
  'sar --chirp') echo '' ;;
  'sar --replica') echo 'PATH' ;;
  'sar --traces') echo '' ;;
  'sar --band') echo '' ;;
  'sar --first-range') echo '' ;;
  'sar --range-step') echo '' ;;
  'sar --carrier') echo '' ;;
  'sar --max-range') echo '' ;;
  'sar --wave-speed') echo '' ;;
  'sar --permittivity') echo '' ;;
  'sar --sign') echo '-1 +1' ;;
  'sar --ref-range') echo 'zero origin PATH' ;;
  'sar --range-offset') echo '' ;;
  'sar --sample-type') echo 'i16le i16be f32le f32be i8 f64le f64be u8 u16le u16be' ;;
  'sar --sample-order') echo 'iq qi iiqq real' ;;
  'sar --samples') echo '' ;;
  'sar --skip') echo '' ;;
  'sar --background') echo 'mean PATH' ;;
  'sar --calibration') echo 'PATH' ;;
  'sar --weights') echo 'distance PATH' ;;
  'sar --interference') echo 'keep remove' ;;
  'sar --accuracy') echo '' ;;
  'sar --method') echo 'auto direct factorized' ;;
  'sar --arithmetic') echo 'auto float64' ;;
  'sar --autofocus-model') echo 'auto phase position' ;;
  'sar --autofocus-rounds') echo '' ;;
  'sar --save-correction') echo 'PATH' ;;
  'sar --correction') echo 'PATH' ;;
  'sar --looks') echo '' ;;
  'sar --dynamic-range') echo '' ;;
  'sar --white-db') echo '' ;;
  'sar --color-map') echo 'gray viridis inferno jet' ;;
  'sar --scale') echo 'db linear' ;;
  'sar --range-gain') echo '' ;;
  'sar --x') echo '' ;;
  'sar --y') echo '' ;;
  'sar --z') echo '' ;;
  'sar --pixel') echo '' ;;
  'sar --look') echo 'left right' ;;
  'sar --voxels') echo 'PATH' ;;
  'sar --dem') echo 'PATH' ;;
  'sar --dem-offset') echo '' ;;
  'sar --window') echo 'none taylor hann hamming kaiser' ;;
  'sar --kaiser-beta') echo '' ;;
  'sar --taper-pulses') echo 'auto yes no' ;;
  'sar --beam') echo '' ;;
  'sar --squint') echo 'auto' ;;
  'sar --point-target') echo 'peak' ;;
  'sar --device') echo 'auto cpu gpu' ;;
  'sar --threads') echo '' ;;
  'sar --isa') echo 'baseline avx2 avx512' ;;
  'sar --memory') echo '' ;;
  'sar --gpu-memory') echo '' ;;
  'sar --report') echo 'PATH' ;;
  'sar --preset') echo 'PATH' ;;
  'sar --save-preset') echo 'PATH' ;;
  'sar --output') echo 'PATH' ;;
  'compare --metrics') echo 'basic all' ;;
  'compare --max-abs') echo '' ;;
  'compare --min-psnr') echo '' ;;
  'compare --max-error-db') echo '' ;;
  'compare --diff') echo 'PATH' ;;
  'compare --device') echo 'auto cpu gpu' ;;
  'compare --threads') echo '' ;;
  'compare --isa') echo 'baseline avx2 avx512' ;;
  'compare --report') echo 'PATH' ;;
  'info --cfa') echo '' ;;
  'info --black') echo '' ;;
  'info --white') echo '' ;;
  'info --size') echo '' ;;
  'info --packing') echo 'u8 u16le u16be mipi10 mipi12 mipi14 pisp1' ;;
  'info --stride') echo '' ;;
  'info --offset') echo '' ;;
  'info --decoder') echo 'auto libraw own' ;;
  'info --decode-timeout') echo '' ;;
  'info --channel') echo '' ;;
  'info --pulses') echo '' ;;
  'info --troposphere') echo 'auto none file standard' ;;
  'info --positions') echo 'PATH' ;;
  'info --columns') echo '' ;;
  'info --antennas') echo 'PATH' ;;
  'info --rx-positions') echo 'PATH' ;;
  'info --position-frame') echo 'auto local ecef' ;;
  'info --position-unit') echo 'm cm mm' ;;
  'info --pulse-times') echo 'PATH' ;;
  'info --time-offset') echo '' ;;
  'info --origin') echo '' ;;
  'info --scan-x') echo '' ;;
  'info --scan-y') echo '' ;;
  'info --scan-z') echo '' ;;
  'info --freq') echo 'PATH' ;;
  'info --fmcw') echo '' ;;
  'info --chirp') echo '' ;;
  'info --replica') echo 'PATH' ;;
  'info --traces') echo '' ;;
  'info --band') echo '' ;;
  'info --first-range') echo '' ;;
  'info --range-step') echo '' ;;
  'info --carrier') echo '' ;;
  'info --max-range') echo '' ;;
  'info --wave-speed') echo '' ;;
  'info --permittivity') echo '' ;;
  'info --sign') echo '-1 +1' ;;
  'info --ref-range') echo 'zero origin PATH' ;;
  'info --range-offset') echo '' ;;
  'info --sample-type') echo 'i16le i16be f32le f32be i8 f64le f64be u8 u16le u16be' ;;
  'info --sample-order') echo 'iq qi iiqq real' ;;
  'info --samples') echo '' ;;
  'info --skip') echo '' ;;
  'info --background') echo 'mean PATH' ;;
  'info --calibration') echo 'PATH' ;;
  'info --weights') echo 'distance PATH' ;;
  'info --x') echo '' ;;
  'info --y') echo '' ;;
  'info --z') echo '' ;;
  'info --pixel') echo '' ;;
  'info --look') echo 'left right' ;;
  'info --voxels') echo 'PATH' ;;
  'info --dem') echo 'PATH' ;;
  'info --dem-offset') echo '' ;;
  'info --window') echo 'none taylor hann hamming kaiser' ;;
  'info --kaiser-beta') echo '' ;;
  'info --taper-pulses') echo 'auto yes no' ;;
  'info --beam') echo '' ;;
  'info --squint') echo 'auto' ;;
  'info --threads') echo '' ;;
  'info --isa') echo 'baseline avx2 avx512' ;;
  'simulate raw --size') echo '' ;;
  'simulate raw --cfa') echo '' ;;
  'simulate raw --noise') echo '' ;;
  'simulate raw --seed') echo '' ;;
  'simulate raw --storage') echo 'plain packed lossless' ;;
  'simulate raw --threads') echo '' ;;
  'simulate raw --isa') echo 'baseline avx2 avx512' ;;
  'simulate raw --output') echo 'PATH' ;;
  'simulate sar --scene') echo 'island points' ;;
  'simulate sar --target') echo '' ;;
  'simulate sar --range') echo '' ;;
  'simulate sar --frequency') echo '' ;;
  'simulate sar --resolution') echo '' ;;
  'simulate sar --pulses') echo '' ;;
  'simulate sar --samples') echo '' ;;
  'simulate sar --threads') echo '' ;;
  'simulate sar --isa') echo 'baseline avx2 avx512' ;;
  'simulate sar --output') echo 'PATH' ;;
  'bench raw --cfa') echo '' ;;
  'bench raw --black') echo '' ;;
  'bench raw --white') echo '' ;;
  'bench raw --size') echo '' ;;
  'bench raw --packing') echo 'u8 u16le u16be mipi10 mipi12 mipi14 pisp1' ;;
  'bench raw --stride') echo '' ;;
  'bench raw --offset') echo '' ;;
  'bench raw --decoder') echo 'auto libraw own' ;;
  'bench raw --decode-timeout') echo '' ;;
  'bench raw --hot-pixels') echo 'repair keep' ;;
  'bench raw --highlights') echo 'reconstruct clip' ;;
  'bench raw --dark-frame') echo 'PATH' ;;
  'bench raw --flat-field') echo 'PATH' ;;
  'bench raw --green-split') echo '' ;;
  'bench raw --fringes') echo 'auto keep' ;;
  'bench raw --demosaic') echo 'fast balanced best learned bilinear half' ;;
  'bench raw --denoise') echo '' ;;
  'bench raw --framing') echo 'file whole' ;;
  'bench raw --crop') echo '' ;;
  'bench raw --resize') echo '' ;;
  'bench raw --gain-table') echo 'file none' ;;
  'bench raw --wb-area') echo '' ;;
  'bench raw --exposure') echo 'auto' ;;
  'bench raw --wb') echo 'camera auto none' ;;
  'bench raw --tint') echo '' ;;
  'bench raw --color') echo 'srgb p3 adobe rec2020 prophoto camera' ;;
  'bench raw --matrix') echo '' ;;
  'bench raw --xyz-to-camera') echo '' ;;
  'bench raw --shadows') echo '' ;;
  'bench raw --recover') echo '' ;;
  'bench raw --tone') echo 'standard plain linear' ;;
  'bench raw --contrast') echo '' ;;
  'bench raw --saturation') echo '' ;;
  'bench raw --curve') echo 'PATH' ;;
  'bench raw --lut') echo 'PATH' ;;
  'bench raw --sharpen') echo '' ;;
  'bench raw --sharpen-radius') echo '' ;;
  'bench raw --sharpen-threshold') echo '' ;;
  'bench raw --filter') echo 'PATH' ;;
  'bench raw --format') echo 'png tiff jpeg rgb' ;;
  'bench raw --depth') echo '8 16 32' ;;
  'bench raw --compress') echo 'none fast small' ;;
  'bench raw --quality') echo '' ;;
  'bench raw --metadata') echo 'all no-location none' ;;
  'bench raw --lens-corrections') echo 'file none database auto' ;;
  'bench raw --lens') echo '' ;;
  'bench raw --distortion') echo '' ;;
  'bench raw --distortion-focal') echo '' ;;
  'bench raw --orientation') echo 'upright sensor' ;;
  'bench raw --save-stage') echo 'all' ;;
  'bench raw --frames') echo 'all' ;;
  'bench raw --name') echo '' ;;
  'bench raw --device') echo 'auto cpu gpu' ;;
  'bench raw --threads') echo '' ;;
  'bench raw --isa') echo 'baseline avx2 avx512' ;;
  'bench raw --memory') echo '' ;;
  'bench raw --gpu-memory') echo '' ;;
  'bench raw --report') echo 'PATH' ;;
  'bench raw --preset') echo 'PATH' ;;
  'bench raw --save-preset') echo 'PATH' ;;
  'bench sar --channel') echo '' ;;
  'bench sar --pulses') echo '' ;;
  'bench sar --troposphere') echo 'auto none file standard' ;;
  'bench sar --positions') echo 'PATH' ;;
  'bench sar --columns') echo '' ;;
  'bench sar --antennas') echo 'PATH' ;;
  'bench sar --rx-positions') echo 'PATH' ;;
  'bench sar --position-frame') echo 'auto local ecef' ;;
  'bench sar --position-unit') echo 'm cm mm' ;;
  'bench sar --pulse-times') echo 'PATH' ;;
  'bench sar --time-offset') echo '' ;;
  'bench sar --origin') echo '' ;;
  'bench sar --scan-x') echo '' ;;
  'bench sar --scan-y') echo '' ;;
  'bench sar --scan-z') echo '' ;;
  'bench sar --freq') echo 'PATH' ;;
  'bench sar --fmcw') echo '' ;;
  'bench sar --chirp') echo '' ;;
  'bench sar --replica') echo 'PATH' ;;
  'bench sar --traces') echo '' ;;
  'bench sar --band') echo '' ;;
  'bench sar --first-range') echo '' ;;
  'bench sar --range-step') echo '' ;;
  'bench sar --carrier') echo '' ;;
  'bench sar --max-range') echo '' ;;
  'bench sar --wave-speed') echo '' ;;
  'bench sar --permittivity') echo '' ;;
  'bench sar --sign') echo '-1 +1' ;;
  'bench sar --ref-range') echo 'zero origin PATH' ;;
  'bench sar --range-offset') echo '' ;;
  'bench sar --sample-type') echo 'i16le i16be f32le f32be i8 f64le f64be u8 u16le u16be' ;;
  'bench sar --sample-order') echo 'iq qi iiqq real' ;;
  'bench sar --samples') echo '' ;;
  'bench sar --skip') echo '' ;;
  'bench sar --background') echo 'mean PATH' ;;
  'bench sar --calibration') echo 'PATH' ;;
  'bench sar --weights') echo 'distance PATH' ;;
  'bench sar --interference') echo 'keep remove' ;;
  'bench sar --accuracy') echo '' ;;
  'bench sar --method') echo 'auto direct factorized' ;;
  'bench sar --arithmetic') echo 'auto float64' ;;
  'bench sar --autofocus-model') echo 'auto phase position' ;;
  'bench sar --autofocus-rounds') echo '' ;;
  'bench sar --save-correction') echo 'PATH' ;;
  'bench sar --correction') echo 'PATH' ;;
  'bench sar --looks') echo '' ;;
  'bench sar --dynamic-range') echo '' ;;
  'bench sar --white-db') echo '' ;;
  'bench sar --color-map') echo 'gray viridis inferno jet' ;;
  'bench sar --scale') echo 'db linear' ;;
  'bench sar --range-gain') echo '' ;;
  'bench sar --x') echo '' ;;
  'bench sar --y') echo '' ;;
  'bench sar --z') echo '' ;;
  'bench sar --pixel') echo '' ;;
  'bench sar --look') echo 'left right' ;;
  'bench sar --voxels') echo 'PATH' ;;
  'bench sar --dem') echo 'PATH' ;;
  'bench sar --dem-offset') echo '' ;;
  'bench sar --window') echo 'none taylor hann hamming kaiser' ;;
  'bench sar --kaiser-beta') echo '' ;;
  'bench sar --taper-pulses') echo 'auto yes no' ;;
  'bench sar --beam') echo '' ;;
  'bench sar --squint') echo 'auto' ;;
  'bench sar --point-target') echo 'peak' ;;
  'bench sar --device') echo 'auto cpu gpu' ;;
  'bench sar --threads') echo '' ;;
  'bench sar --isa') echo 'baseline avx2 avx512' ;;
  'bench sar --memory') echo '' ;;
  'bench sar --gpu-memory') echo '' ;;
  'bench sar --report') echo 'PATH' ;;
  'bench sar --preset') echo 'PATH' ;;
  'bench sar --save-preset') echo 'PATH' ;;
  'bench --case') echo '' ;;
  'bench --repeats') echo '' ;;
  'bench --device') echo 'auto cpu gpu' ;;
  'bench --threads') echo '' ;;
  'bench --isa') echo 'baseline avx2 avx512' ;;
  *) return 1 ;;
  esac
}

_imform() {
  local word=$2 before=$3 command=${COMP_WORDS[1]} words= paths=
  if ((COMP_CWORD > 2)) && [[ -n $(_imform_options "$command ${COMP_WORDS[2]}") ]]; then
    command+=" ${COMP_WORDS[2]}"
  fi
  # bash splits --name=value into three words.
  [[ $before == = ]] && before=${COMP_WORDS[COMP_CWORD - 2]}
  [[ $word == = ]] && word=

  if ((COMP_CWORD == 1)); then
    words="$(_imform_commands '') --help --version"
  elif [[ $before == --* ]] && words=$(_imform_values "$command" "$before"); then
    [[ $words == *PATH ]] && paths=yes words=${words%PATH}
  elif [[ $word == -* ]]; then
    words=$(_imform_options "$command")
  else
    ((COMP_CWORD == 2)) && words=$(_imform_commands "$command")
    [[ -n $(_imform_options "$command") ]] && paths=yes
  fi

  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
  if [[ -n $paths ]]; then
    compopt -o filenames 2>/dev/null
    mapfile -t -O ${#COMPREPLY[@]} COMPREPLY < <(compgen -f -- "$word")
  fi
}

complete -F _imform imform imform-mpi
