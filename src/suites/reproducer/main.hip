// Ends every reproducer. The suite's source has defined `double measure()`, which is one round.

// Samples within a process are not independent, so each round has a process of its own.
double measure_in_new_process() {
  int ends[2];
  double figure = 0;
  require(pipe(ends) == 0, "pipe", "it cannot be made");
  if (fork() == 0) {
    figure = measure();
    exit(write(ends[1], &figure, sizeof figure) < 0);
  }
  close(ends[1]);
  require(read(ends[0], &figure, sizeof figure) > 0, "a round", "it did not finish");
  close(ends[0]);
  wait(nullptr);
  return figure;
}

int main(int argc, char** argv) {
  const int rounds = argc > 1 ? atoi(argv[1]) : 7;
  require(rounds > 0, "the argument", "it must be a number of rounds");
  puts($title);
  //if has_failure
  printf("hipsight saw: %s\n", $failure);
  //end
  fflush(stdout);
  std::vector<double> figures;
  while (int(figures.size()) < rounds - 1) figures.push_back(measure_in_new_process());
  figures.push_back(measure());
  //if is_check
  printf("passed in %d rounds\n", rounds);
  //else
  std::sort(figures.begin(), figures.end());
  printf("%12.3f %s  measured now (%d rounds, %.3f to %.3f)\n", median(figures), $unit, rounds,
         figures.front(), figures.back());
  //end
  //if has_expected
  $expected
  //end
  return 0;
}
