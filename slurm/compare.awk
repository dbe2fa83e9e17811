# Compares two metrics.jsonl files. Each must hold steps 1 to `steps` once, in order, and their
# losses and gradient norms must agree within the relative `tolerance`.

function number(key) {
  if (!match($0, "\"" key "\": *[0-9][-+.eE0-9]*")) fault = "a step has no finite " key
  return substr($0, RSTART + length(key) + 3, RLENGTH - length(key) - 3) + 0
}

function compare(value, wanted, difference) {
  difference = value > wanted ? value - wanted : wanted - value
  if (difference > worst * wanted) worst = wanted > 0 ? difference / wanted : 1
}

FNR == 1 { run++ }

/"grad_norm"/ {
  step = ++count[run]
  if (number("step") != step) fault = "step " step " is missing or out of place"
  loss[run, step] = number("loss")
  norm[run, step] = number("grad_norm")
}

END {
  if (count[1] != steps || count[2] != steps) fault = "a run does not have " steps " steps"
  for (step = 1; step <= steps; step++) {
    compare(loss[1, step], loss[2, step])
    compare(norm[1, step], norm[2, step])
  }
  if (fault) print fault
  else printf "%d steps differ by at most %.1e\n", steps, worst
  exit fault || worst > tolerance + 0
}
