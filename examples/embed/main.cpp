// embed MODEL: prints a line of JSON for each line of text that it reads.

#include <modex/infer/predictor.h>

#include <iostream>

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: embed MODEL\n";
    return 2;
  }
  try {
    const modex::Predictor predictor(argv[1]);
    for (std::string text; std::getline(std::cin, text);) {
      const modex::Prediction prediction = predictor.predict(text);
      std::cout << modex::to_json_line(prediction) << '\n' << std::flush;
    }
  } catch (const std::exception& error) {
    std::cerr << "embed: " << error.what() << '\n';
    return 1;
  }
}
