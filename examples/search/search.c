// Ranks sentences by how close they are in meaning to a query.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wick/llm.h>

enum { MAX_BATCH = 32, MAX_LENGTH = 256, WIDTH = 384 };  // as exported

typedef struct entry {
  const char *text;
  float embedding[WIDTH], score;
} entry;

static wick_status embed(const wick_tokenizer *tokenizer, wick_session *session, entry *entries,
                         size_t count, wick_error *error) {
  wick_text texts[MAX_BATCH];
  for (size_t i = 0; i < count; i++)
    texts[i] = (wick_text){entries[i].text, strlen(entries[i].text)};
  wick_encode_options options = {.size = sizeof options,
                                 .flags = WICK_ENCODE_INT64,
                                 .max_length = MAX_LENGTH,
                                 .padding = WICK_PAD_LONGEST};
  wick_encoding *batch = NULL;
  wick_status status =
      wick_tokenizer_encode(tokenizer, texts, NULL, count, &options, &batch, error);
  if (status != WICK_OK) return status;

  // The strides send each row of the output straight to its entry.
  const int64_t sizes[] = {(int64_t)count, WIDTH}, strides[] = {sizeof(entry) / sizeof(float), 1};
  wick_value output = {.dtype = WICK_FLOAT32,
                       .rank = 2,
                       .sizes = sizes,
                       .strides = strides,
                       .data = entries->embedding};
  status = wick_session_run(session, NULL, batch->inputs, 3, &output, 1, error);
  wick_encoding_free(batch);
  return status;
}

static int compare_scores(const void *a, const void *b) {
  float first = ((const entry *)a)->score, second = ((const entry *)b)->score;
  return (first < second) - (first > second);
}

static void print_ranking(const entry *query, entry *sentences, size_t count) {
  for (size_t i = 0; i < count; i++) {
    for (int j = 0; j < WIDTH; j++)
      sentences[i].score += sentences[i].embedding[j] * query->embedding[j];
  }
  qsort(sentences, count, sizeof *sentences, compare_scores);
  for (size_t i = 0; i < count; i++) printf("%9.6f  %s\n", sentences[i].score, sentences[i].text);
}

int main(int argc, char **argv) {
  if (argc < 5) return fputs("usage: search MODEL TOKENIZER QUERY SENTENCE...\n", stderr), 2;
  size_t count = (size_t)argc - 3;
  entry *entries = calloc(count, sizeof *entries);
  if (!entries) return fputs("out of memory\n", stderr), 1;
  for (size_t i = 0; i < count; i++) entries[i].text = argv[3 + i];

  wick_model *model = NULL;
  wick_session *session = NULL;
  wick_tokenizer *tokenizer = NULL;
  wick_error error;
  int failed = wick_model_load(&(wick_source){.path = argv[1]}, NULL, &model, &error) ||
               wick_session_open(model, NULL, &session, &error) ||
               wick_tokenizer_load(&(wick_source){.path = argv[2]}, &tokenizer, &error);
  for (size_t start = 0; !failed && start < count; start += MAX_BATCH) {
    size_t left = count - start;
    failed =
        embed(tokenizer, session, entries + start, left < MAX_BATCH ? left : MAX_BATCH, &error);
  }
  if (failed) {
    fprintf(stderr, "%s\n", error.message);
  } else {
    print_ranking(entries, entries + 1, count - 1);
  }
  wick_tokenizer_close(tokenizer);
  wick_session_close(session);
  wick_model_close(model);
  free(entries);
  return failed != 0;
}
