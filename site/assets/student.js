// Student's t distribution, for whole degrees of freedom.

"use strict";

/* exported studentTail, studentQuantile */

/**
 * The chance that Student's t exceeds `t`, by the finite sums of Abramowitz and Stegun, 26.7.3-4.
 * @param {number} t Not negative.
 * @param {number} freedom
 */
function studentTail(t, freedom) {
  const angle = Math.atan(t / Math.sqrt(freedom));
  const [sin, cos] = [Math.sin(angle), Math.cos(angle)];
  const isOdd = freedom % 2 === 1;
  let term = isOdd ? cos : 1;
  let sum = 0;
  for (let power = isOdd ? 1 : 0; power <= freedom - 2; power += 2) {
    sum += term;
    term *= (cos * cos * (power + 1)) / (power + 2);
  }
  const within = isOdd ? (2 / Math.PI) * (angle + sin * sum) : sin * sum;
  return (1 - within) / 2;
}

/**
 * The value that Student's t exceeds with probability `tail`, by bisection.
 * @param {number} tail
 * @param {number} freedom
 */
function studentQuantile(tail, freedom) {
  let [low, high] = [0, 1e6];
  while (high - low > 1e-13 * high) {
    const middle = (low + high) / 2;
    if (studentTail(middle, freedom) > tail) low = middle;
    else high = middle;
  }
  return high;
}
