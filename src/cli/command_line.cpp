#include "cli/command_line.h"

#include <CLI/CLI.hpp>
#include <climits>
#include <iostream>
#include <limits>

#include "cli/model_commands.h"
#include "cli/options.h"
#include "cli/source_flags.h"
#include "core/error.h"
#include "core/log.h"
#include "core/spelling.h"
#include "data/download/fetch.h"
#include "data/nli/synthetic.h"
#include "kernels/errors.h"
#include "parallel/mpi/session.h"
#include "run/commands.h"
#include "run/reports.h"
#include "run/study/study.h"
#include "run/version.h"
#include "serve/server.h"

namespace modex {
namespace {

bool is_override(std::string_view word) { return word.find('=') != std::string_view::npos; }

/// The command line. Parsing it runs the chosen command.
class CommandLine {
 public:
  explicit CommandLine(MpiSession* session)
      : session_(session), rank_(session != nullptr ? session->world().rank() : 0) {
    app_.set_version_flag("--version", version_text);
    app_.require_subcommand(1);
    app_.footer("Example: modex train configs/quickstart.yaml --out runs/first");
    add_train();
    add_update();
    add_study();
    add_report();
    add_eval();
    add_predict();
    add_serve();
    add_diff();
    add_compose();
    add_export();
    add_grow();
    add_data();
    add_prepare();
    add_plan();
    add_bench();
    add_doctor();
  }

  /// Returns the exit status.
  int run(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::Success& help) {
      if (rank_ == 0) app_.exit(help);
    } catch (const CLI::ParseError& error) {
      const std::vector<std::string> unknown = app_.remaining(true);
      throw InputError("{}; see --help",
                       unknown.empty() ? error.what() : describe_unknown(unknown[0]));
    } catch (const std::exception& error) {
      if (!is_out_of_memory(error)) throw;
      throw Error("out of memory on rank {}; {}", rank_, memory_advice());
    }
    return status_;
  }

 private:
  std::string describe_unknown(const std::string& word) const {
    const CLI::App* command = &app_;
    while (!command->get_subcommands().empty()) command = command->get_subcommands().front();
    std::vector<std::string> known;
    for (const CLI::Option* option : command->get_options()) {
      for (const std::string& name : option->get_lnames()) known.push_back("--" + name);
    }
    for (const CLI::App* part : command->get_subcommands({})) known.push_back(part->get_name());
    const auto distance = [&](const std::string& name) {
      return edit_distance(word.substr(0, word.find('=')), name);
    };
    const std::string nearest = std::ranges::min(known, {}, distance);
    const bool close = distance(nearest) > 0 && distance(nearest) <= 2;
    return format_text("unknown argument '{}'{}", word,
                       close ? format_text(" (did you mean '{}'?)", nearest) : "");
  }

  std::string_view memory_advice() const {
    if (trains(app_.get_subcommands().at(0)->get_name()) || app_.got_subcommand("bench")) {
      return "lower train.batch_size, or keep it and raise train.accumulation_steps. If `modex "
             "plan` shows "
             "that the model's state alone does not fit, lower parallel.replicas or add ranks";
    }
    if (app_.got_subcommand("eval") || app_.got_subcommand("diff"))
      return "share the experts out over more ranks, or use --device cpu";
    return "this command needs a machine or a --device with more";
  }

  void add_train() {
    CLI::App* train = add_command(app_, "train", "Train a model, or resume its run",
                                  "train configs/slurp-tiny.yaml --out runs/tiny train.epochs=5");
    add_config(*train, train_);
    train->add_option("--out", train_.out, "The run folder")->required();
    train->callback([this] { status_ = run_train(*session_, train_, std::cout); });
  }

  void add_update() {
    CLI::App* update = add_command(app_, "update", "Train only the domains whose data has changed",
                                   "update runs/tiny/model --data lists.jsonl --out runs/tiny-1");
    update->add_option("model", update_.model, "A model folder, which is left as it is")
        ->required();
    update->add_option("overrides", update_.overrides, "Config keys, as key=value");
    update
        ->add_option("--data", update_.data,
                     "A store or a source, with all rows of its domains unless --add is given")
        ->required();
    update->add_option("--out", update_.out, "The run folder")->required();
    update->add_option("--retrain", update_.retrain,
                       "Domains to train even if they have not changed");
    update->add_flag("--add", update_.add, "Add the rows to what their domains know");
    update->add_option("--remove-intents", update_.remove_intents,
                       "Intents that the model may lose");
    update->add_option("--domain", update_.domain, "The domain of rows that name none");
    add_source_flags(*update, update_.overrides);
    update->callback([this] {
      // A list takes all the words after it, the overrides too.
      for (std::vector<std::string>* list : {&update_.retrain, &update_.remove_intents}) {
        const auto keys = std::ranges::stable_partition(*list, std::not_fn(is_override));
        update_.overrides.insert(update_.overrides.end(), keys.begin(), keys.end());
        list->erase(keys.begin(), keys.end());
      }
      status_ = run_update(*session_, update_, std::cout);
    });
  }

  void add_study() {
    CLI::App* study =
        add_command(app_, "study", "Run a grid of runs, or resume it, and report on it",
                    "study configs/study-tiny.yaml --out runs/study train.epochs=8");
    add_config(*study, study_);
    study->add_option("--out", study_.out, "The study folder")->required();
    add_count(*study, "--tasks", study_.tasks, "How many commands share the chains");
    add_count(*study, "--task", study_.task, "Which of those this is, from 0", 0);
    CLI::Option* list =
        study->add_flag("--list", study_.list, "Print the chains, and train nothing");
    study
        ->add_flag("--prepare", study_.prepare,
                   "Fetch and import what they need, and train nothing")
        ->excludes(list);
    study->callback([this] { status_ = run_study(*session_, study_, std::cout); });
  }

  void add_report() {
    CLI::App* report =
        add_command(app_, "report", "Write the HTML page of a study or a run, and print its path",
                    "report runs/study");
    report->add_option("folder", path_, "A study or a run folder")->required();
    on_root(*report, [this] { std::cout << write_report(path_).string() << '\n'; });
  }

  void add_eval() {
    CLI::App* eval = add_command(app_, "eval", "Score a model",
                                 "eval runs/tiny/model --data slurp.h5 --split dev");
    eval->add_option("model", eval_.model, "A model folder")->required();
    add_scoring(*eval, eval_);
    eval->add_option("--out", eval_.out, "A folder for scores by intent and slot, and the errors");
    add_count(*eval, "--timestep", eval_.view.timestep, "Only this timestep's rows", 0,
              NluView::kLastTimestep);
    add_count(*eval, "--trial", eval_.view.trial, "That timestep's trial", 0, NluView::kLastTrial)
        ->needs("--timestep");
    add_choice<Variant>(*eval, "--variant", eval_.variant,
                        "Of sentence pairs. Default: the model's");
    eval->add_option("--signature-key", eval_.signature_key,
                     "The field that holds a sentence pair's signature. Default: detect it");
    eval->add_flag("--true-domain", eval_.true_domain,
                   "Send each row to its own domain, without the router");
    add_routing(*eval, eval_.routing);
    eval->callback([this] { run_eval(*session_, eval_, std::cout); });
  }

  void add_predict() {
    CLI::App* predict =
        add_command(app_, "predict", "Answer each line of standard input with a line of JSON",
                    "predict runs/tiny/model < texts.txt");
    predict->add_option("model", predict_.model, "A model folder")->required();
    predict->add_option("--domain", predict_.domain,
                        "Send every text to this domain, without the router");
    add_count(*predict, "--top-k", predict_.top_k, "Also list the likeliest domains and intents");
    add_choice<AnswerFormat>(*predict, "--format", predict_.format, "The layout of the answers")
        ->default_str(name_of(predict_.format));
    add_encoding(*predict, predict_.encoding);
    add_routing(*predict, predict_.routing);
    add_device(*predict, predict_.device);
    predict->callback([this] {
      // Only rank 0 has standard input. The others wait for as long as lines come.
      if (session_ != nullptr) session_->set_timeout(std::numeric_limits<double>::infinity());
      if (rank_ == 0) run_predict(predict_, std::cin, std::cout);
    });
  }

  void add_serve() {
    CLI::App* serve = add_command(app_, "serve", "Answer over HTTP, with Rasa's API",
                                  "serve runs/tiny/model --port 5005");
    serve->add_option("model", serve_.model, "A model folder, which SIGHUP opens again")
        ->required();
    serve->add_option("--host", serve_.host, "Any but loopback needs a token in MODEX_TOKEN")
        ->capture_default_str();
    add_count(*serve, "--port", serve_.port, "0 takes a free one", 0, 65535)->capture_default_str();
    add_count(*serve, "--threads", serve_.threads, "Batches that run at once. Default: the cores",
              1, 1024);
    add_count(*serve, "--max-connections", serve_.max_connections, "Open connections", 1, 10'000)
        ->capture_default_str();
    add_count(*serve, "--max-queue", serve_.max_queue, "Texts that wait for a thread")
        ->capture_default_str();
    add_routing(*serve, serve_.routing);
    add_device(*serve, serve_.device);
    serve->callback([this] { run_serve(serve_); });
  }

  void add_diff() {
    CLI::App* diff =
        add_command(app_, "diff", "Show what a new model fixed and broke, by domain",
                    "diff runs/v1/model runs/v2/model --data nlu.csv --max-regressions 0");
    diff->add_option("old", diff_.old_model, "A model folder")->required();
    diff->add_option("new", diff_.new_model, "Another")->required();
    add_scoring(*diff, diff_.scoring);
    diff->add_option("--max-regressions", diff_.max_regressions,
                     "Exit with status 1 if more utterances were right and are now wrong")
        ->check(CLI::Range(0, INT_MAX));
    const auto add_limit = [&](const char* name, std::optional<double>& limit, const char* what) {
      diff->add_option(name, limit,
                       format_text("Likewise if the new model {} this percentage", what))
          ->check(CLI::Range(0.0, 100.0));
    };
    add_limit("--min-oos-recall", diff_.min_oos_recall, "rejects out-of-scope rows at less than");
    add_limit("--max-false-rejections", diff_.max_false_rejections, "rejects other rows at over");
    add_limit("--max-calibration-error", diff_.max_calibration_error,
              "has a calibration error over");
    diff->callback([this] { status_ = run_diff(*session_, diff_, std::cout); });
  }

  void add_compose() {
    CLI::App* compose = add_command(
        app_, "compose", "Merge teams' updates, roll a domain back, or retire it",
        "compose runs/v1/model --take alarm=runs/a/model lists=runs/b/model --out release");
    compose->add_option("base", compose_.base, "The model that has all other domains")->required();
    compose->add_option("--take", compose_.takes, "DOMAIN=MODEL: that model's version of a domain");
    compose->add_option("--drop", compose_.drops, "Domains to leave out");
    compose->add_option("--data", compose_.data,
                        "Training rows for the router. Default: the models' samples");
    compose->add_option("--out", compose_.out, "The new folder")->required();
    add_source_flags(*compose, compose_.source);
    on_root(*compose, [this] { run_compose(compose_); });
  }

  void add_export() {
    CLI::App* command = add_command(
        app_, "export", "Write a model for serving, for ONNX Runtime or for transformers",
        "export runs/tiny/model --int8 --out serving");
    command->add_option("model", export_.model, "A model or a checkpoint")->required();
    command->add_option("--domain", export_.domain, "Write this domain as a Hugging Face folder");
    command->add_flag("--int8", export_.int8, "Write 8-bit weights, which predict faster on a CPU")
        ->excludes("--domain");
    command->add_flag("--onnx", export_.onnx, "Write the whole model as one ONNX graph")
        ->excludes("--domain", "--int8");
    command
        ->add_flag("--without-rules", export_.without_rules,
                   "Leave out the lookups, regexes and affixes, which a graph cannot hold")
        ->needs("--onnx");
    command->add_option("--out", export_.out, "The new folder")->required();
    on_root(*command, [this] { run_export(export_); });
  }

  void add_grow() {
    CLI::App* grow =
        add_command(app_, "grow", "Give domains more experts, with the same predictions",
                    "grow runs/tiny/model --experts calendar=4 play=2 --out grown");
    grow->add_option("model", grow_.model, "A model or a checkpoint")->required();
    grow->add_option("--experts", grow_.experts, "DOMAIN=N: the experts that it is to have in all")
        ->required();
    grow->add_option("--out", grow_.out, "The new folder")->required();
    on_root(*grow, [this] { run_grow(grow_); });
  }

  void add_prepare() {
    CLI::App* prepare =
        add_command(app_, "prepare", "Fetch and import what a run needs, for offline nodes",
                    "prepare configs/slurp-xlmr.yaml");
    add_config(*prepare, prepare_);
    on_root(*prepare, [this] { run_prepare(prepare_, std::cout); });
  }

  void add_data() {
    CLI::App* data =
        add_command(app_, "data", "Import, inspect or download data", "data inspect nlu.yml")
            ->require_subcommand(1);

    CLI::App* import = add_command(*data, "import", "Write sources into an HDF5 store",
                                   "data import en-US.jsonl --out slurp.h5");
    import->add_option("sources", import_.sources, "Files or folders")->required();
    import->add_option("--out", import_.out, "The store")->required();
    import->add_option("--signature-key", import_.signature_key,
                       "The field that holds a sentence pair's signature. Default: detect it");
    import->add_option("--domains", import_.domains,
                       "For rows that name no domain: a mapping file, `file` for each file's "
                       "name, or `prefix` for each intent's. Default: detect it");
    add_count(*import, "--seed", import_.seed, "Chooses the splits that are made", 0, INT_MAX)
        ->capture_default_str();
    add_source_flags(*import, import_.source);
    on_root(*import, [this] { run_data_import(import_, std::cout); });

    CLI::App* inspect = add_command(*data, "inspect", "Count rows and labels, and check them",
                                    "data inspect slurp.h5");
    inspect->add_option("path", inspect_.path, "A store or a source")->required();
    inspect->add_flag("--json", inspect_.json, "Print JSON");
    add_source_flags(*inspect, inspect_.source);
    on_root(*inspect, [this] { run_data_inspect(inspect_, std::cout); });

    CLI::App* fetch =
        add_command(*data, "fetch", "Download a data set and print its path", "data fetch slurp");
    fetch->add_option("name", data_set_, "slurp, sci or glove")->required();
    on_root(*fetch, [this] { std::cout << fetch_data(data_set_).string() << '\n'; });

    CLI::App* generate = add_command(*data, "generate", "Write synthetic sentence pairs",
                                     "data generate --out pairs.jsonl --rows 5000");
    generate->add_option("--out", path_, "A new JSON Lines file")->required();
    add_count(*generate, "--rows", synthetic_.rows, "The pairs to write")->capture_default_str();
    add_count(*generate, "--seed", synthetic_.seed, "Chooses the pairs", 0, INT_MAX)
        ->capture_default_str();
    on_root(*generate, [this] {
      write_synthetic_corpus(path_, synthetic_);
      note(format_text("wrote {} synthetic sentence pairs to {}", synthetic_.rows, path_));
    });
  }

  void add_plan() {
    CLI::App* plan =
        add_command(app_, "plan", "Show placement, memory and traffic without training",
                    "plan configs/slurp-xlmr.yaml --ranks 16 --ranks-per-node 4");
    add_config(*plan, plan_);
    add_count(*plan, "--ranks", plan_.ranks, "The ranks to plan for", 1, 4096)->required();
    add_count(*plan, "--ranks-per-node", plan_.ranks_per_node, "Default: all on one node");
    add_count(*plan, "--steps", plan_.steps,
              "The batches to simulate. Default: an epoch's, up to 1000");
    const auto add_figure = [&](const char* name, double& figure, const char* meaning) {
      return plan->add_option(name, figure, meaning)->check(CLI::Range(1e-6, 1e6));
    };
    add_figure("--memory", plan_.memory_gigabytes, "A rank's memory in GB. Default: no limit");
    for (CLI::Option* rate :
         {add_figure("--tflops", plan_.rates.tflops, "A rank's useful TFLOP/s"),
          add_figure("--memory-rate", plan_.rates.memory, "GB/s of a rank's memory"),
          add_figure("--link-rate", plan_.rates.link, "GB/s from a rank within its node"),
          add_figure("--network-rate", plan_.rates.network, "GB/s from a node to others")}) {
      rate->capture_default_str();
    }
    plan->add_flag("--json", plan_.json, "Print JSON");
    on_root(*plan, [this] { run_plan(plan_, std::cout); });
  }

  void add_bench() {
    CLI::App* bench = add_command(app_, "bench", "Time training steps",
                                  "bench configs/slurp-minilm.yaml train.batch_size=128");
    add_config(*bench, bench_);
    add_count(*bench, "--steps", bench_.steps, "The steps to time")->capture_default_str();
    add_count(*bench, "--warmup", bench_.warmup, "Untimed steps before those", 0)
        ->capture_default_str();
    bench->add_option("--save-batches", bench_.batches_file,
                      "Also write the batches to this JSON file");
    bench->add_flag("--json", bench_.json, "Print JSON");
    bench->callback([this] { run_bench(*session_, bench_, std::cout); });
  }

  void add_doctor() {
    CLI::App* doctor =
        add_command(app_, "doctor", "Check MPI, GPUs, NCCL and the shared file system",
                    "doctor --device cuda --folder runs");
    add_device(*doctor, doctor_.device);
    add_communicator(*doctor, doctor_.communicator);
    doctor->add_option("--folder", doctor_.folder, "A folder that all ranks should share")
        ->capture_default_str();
    add_count(*doctor, "--timeout", doctor_.timeout_seconds, "Seconds to wait for other ranks")
        ->capture_default_str();
    doctor->callback([this] { run_doctor(*session_, doctor_, std::cout); });
  }

  void on_root(CLI::App& command, const std::function<void()>& action) const {
    if (rank_ == 0) command.callback(action);
  }

  MpiSession* session_;
  int rank_;
  CLI::App app_{"Trains language-understanding models made of domain experts.", "modex"};
  TrainArguments train_;
  UpdateArguments update_;
  StudyArguments study_;
  EvalArguments eval_;
  PredictArguments predict_;
  ServeArguments serve_;
  DiffArguments diff_;
  ComposeArguments compose_;
  ExportArguments export_;
  GrowArguments grow_;
  PrepareArguments prepare_;
  PlanArguments plan_;
  BenchArguments bench_;
  DoctorArguments doctor_;
  ImportArguments import_;
  std::string path_;
  std::string data_set_;
  SyntheticCorpus synthetic_;
  InspectArguments inspect_;
  int status_ = 0;
};

}  // namespace

bool trains(std::string_view command) {
  return command == "train" || command == "update" || command == "study";
}

int run_command_line(MpiSession* session, int argc, char** argv) {
  return CommandLine(session).run(argc, argv);
}

}  // namespace modex
