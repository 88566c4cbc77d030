// libFuzzer records every strcmp, and finding operators by name would take a third of the time.
int __wrap_strcmp(const char *a, const char *b) {  // NOLINT(bugprone-reserved-identifier)
  while (*a && *a == *b) a++, b++;
  return (unsigned char)*a - (unsigned char)*b;
}
