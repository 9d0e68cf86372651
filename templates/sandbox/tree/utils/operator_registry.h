/*
 * Copyright (c) the authors of this sandbox.
 * Part of a coc-scaffold sandbox: a stand-in for a CATCCOS checkout, holding none of its code.
 */
#ifndef OPERATOR_REGISTRY_H
#define OPERATOR_REGISTRY_H

#include <tiling/platform/platform_ascendc.h>

#include "catccos_operator.h"

class OperatorRegistry
{
   public:
    using Factory = CatccosOperator *(*)();

    static OperatorRegistry &Instance()
    {
        static OperatorRegistry only;
        return only;
    }

    // As in a real checkout, the first operator of a name wins, silently.
    bool RegisterOperator(const std::string &name, Factory make) { return factories.emplace(name, make).second; }

    std::unique_ptr<CatccosOperator> CreateOperator(const std::string &name)
    {
        return std::unique_ptr<CatccosOperator>(factories.count(name) ? factories.at(name)() : nullptr);
    }

   private:
    std::map<std::string, Factory> factories;
};

#define REGISTER_OPERATOR(name, Class)    \
    static const bool Class##Registered = \
        OperatorRegistry::Instance().RegisterOperator(name, []() -> CatccosOperator * { return new Class; })

#endif  // OPERATOR_REGISTRY_H
